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

/* Listing walks the kernel's whole table of connections, so a list lasts at least this long. */
#define LIST_LIFE (250 * MILLISECOND)
enum {
    LIFE_FACTOR = 400, /* and so many times what it took */
    MOST_SOCKETS = 1 << 14,
    LISTENING = 10,
    ESTABLISHED = 1,   /* the kernel's TCP states */
    LEAST_ANSWERS = 3, /* a sender that only pushes data may still be greeted, and confirmed */
};

static struct {
    uint64_t first_listed, expires;
    size_t count;
    uint32_t served[MOST_SOCKETS]; /* inodes, in order */
    bool are_known;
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
    if (serves && sockets.count < MOST_SOCKETS)
        sockets.served[sockets.count++] = socket->idiag_inode;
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
            sockets.are_known |= message->nlmsg_type == SOCK_DIAG_BY_FAMILY;
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            add(message);
        }
}

static int by_inode(const void *left, const void *right)
{
    const uint32_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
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
    qsort(sockets.served, sockets.count, sizeof sockets.served[0], by_inode);
}

static bool is_listed(uint64_t inode)
{
    return bsearch(&(uint32_t){(uint32_t)inode}, sockets.served, sockets.count,
                   sizeof sockets.served[0], by_inode);
}

/* A server's socket stays one, but a connection may not have been answered yet. */
bool socket_is_served(uint64_t inode)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!is_listed(inode) && now >= sockets.expires) {
        uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        refresh();
        uint64_t life = LIFE_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
        /* Where that is seconds, a short run would never see its first connection answered. */
        sockets.first_listed = sockets.first_listed ? sockets.first_listed : now;
        life = life < now - sockets.first_listed ? life : now - sockets.first_listed;
        sockets.expires = now + (life > LIST_LIFE ? life : LIST_LIFE);
    }
    return is_listed(inode);
}

bool sockets_are_known(void)
{
    return sockets.are_known;
}
