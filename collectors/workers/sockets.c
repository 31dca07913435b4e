#include "sockets.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "collectors/guest/common.h"

/* Listing walks the kernel's whole table of connections, so it is done no more often than this. */
#define LIST_LIFE (250 * MILLISECOND)
enum {
    MOST_SOCKETS = 1 << 14,
    LISTENING = 10,
    ESTABLISHED = 1,   /* the kernel's TCP states */
    LEAST_ANSWERS = 3, /* a sender that only pushes data may still be greeted, and confirmed */
};

static struct {
    uint64_t expires;
    size_t count;
    struct known_socket {
        uint32_t inode;
        uint8_t sign;
    } all[MOST_SOCKETS];
    uint8_t is_listened_on[UINT16_MAX + 1]; /* by port */
} sockets;

static uint32_t segments_sent(const struct nlmsghdr *message)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    struct tcp_info info = {0};
    size_t left = message->nlmsg_len - NLMSG_LENGTH(sizeof *socket);
    for (const struct rtattr *part = (const void *)(socket + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left))
        if (part->rta_type == INET_DIAG_INFO)
            memcpy(&info, RTA_DATA(part),
                   RTA_PAYLOAD(part) < sizeof info ? RTA_PAYLOAD(part) : sizeof info);
    return info.tcpi_data_segs_out;
}

static void add(const struct nlmsghdr *message)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    uint8_t *is_listened_on = &sockets.is_listened_on[socket->id.idiag_sport];
    *is_listened_on |= socket->idiag_state == LISTENING;
    bool serves = socket->idiag_state == LISTENING ||
                  (*is_listened_on && segments_sent(message) >= LEAST_ANSWERS);
    if (sockets.count < MOST_SOCKETS)
        sockets.all[sockets.count++] =
            (struct known_socket){socket->idiag_inode, serves ? SPOOL_SERVES : SPOOL_FETCHES};
}

/* See sock_diag(7). */
static void list(int link, uint8_t family, int state)
{
    static _Alignas(struct nlmsghdr) char answer[32 << 10];
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                 {family, IPPROTO_TCP, 1 << (INET_DIAG_INFO - 1), .idiag_states = 1u << state}};
    if (write(link, &request, sizeof request) != sizeof request)
        return;
    for (ssize_t left; (left = read(link, answer, sizeof answer)) > 0;)
        for (struct nlmsghdr *message = (void *)answer; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            add(message);
        }
}

static int by_inode(const void *left, const void *right)
{
    const struct known_socket *a = left, *b = right;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static void refresh(void)
{
    sockets.count = 0;
    memset(sockets.is_listened_on, 0, sizeof sockets.is_listened_on);
    int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (link < 0)
        return;
    list(link, AF_INET, LISTENING);
    list(link, AF_INET6, LISTENING);
    list(link, AF_INET, ESTABLISHED);
    list(link, AF_INET6, ESTABLISHED);
    close(link);
    qsort(sockets.all, sockets.count, sizeof sockets.all[0], by_inode);
}

static unsigned known_sign(uint64_t inode)
{
    const struct known_socket *found = bsearch(&(struct known_socket){(uint32_t)inode}, sockets.all,
                                               sockets.count, sizeof *found, by_inode);
    return found ? found->sign : 0;
}

/* A server's socket stays one, but a connection may not have been answered yet. */
unsigned sockets_sign_of(uint64_t inode)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (known_sign(inode) != SPOOL_SERVES && now >= sockets.expires) {
        refresh();
        sockets.expires = now + LIST_LIFE;
    }
    return known_sign(inode);
}
