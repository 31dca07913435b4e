/* What can be done to a call in the replay. Edits combine; a fix is made of them. */
#ifndef GPUGAP_ANALYZERS_EDITS_H
#define GPUGAP_ANALYZERS_EDITS_H

enum edit {
    /* The host's time before the call. */
    EDIT_DROP_HOST_TIME = 1 << 0, /* goes */
    EDIT_HIDE_HOST_WORK = 1 << 1, /* the change's share goes where it is long, and the GPU idled */
    EDIT_FEED = 1 << 16,          /* no longer ends when another thread or process lets it */
    EDIT_DROP_BLOCK = 1 << 17,    /* loses its wait for the GPU outside any call */
    EDIT_GET_CPU = 1 << 18,       /* loses its waits for a CPU, and so does the call */

    /* The call itself. */
    EDIT_DROP_CALL = 1 << 2,     /* takes no time but its loading, and waits for nothing */
    EDIT_DROP_WAIT = 1 << 3,     /* returns without waiting for the GPU */
    EDIT_KEEP_POOL = 1 << 4,     /* hands no memory back as it waits */
    EDIT_SKIP_LOADING = 1 << 5,  /* finds its code loaded */
    EDIT_UNTRACE = 1 << 6,       /* is not recorded */
    EDIT_DROP_CALLBACK = 1 << 7, /* its host function does not hold the stream */

    /* The work that it launches. */
    EDIT_START_PROMPTLY = 1 << 8, /* starts after the usual delay, and no later */
    EDIT_PIN = 1 << 9,            /* copies pinned memory */
    EDIT_MERGE_COPY = 1 << 10,    /* costs only its bytes, as part of the next copy */
    EDIT_HIDE_COPY = 1 << 11,     /* runs under kernels, as far as there are any */
    EDIT_GRAPH_HEAD = 1 << 12,    /* is a graph's first node, and the call that graph's launch */
    EDIT_GRAPH_NODE = 1 << 13,    /* is a later node */
    EDIT_GRAPH_AGAIN = 1 << 14,   /* is a graph that has run before, and so is uploaded */
    EDIT_LEAVE_LEGACY = 1 << 15,  /* neither waits for the other streams, nor they for it */
    EDIT_DROP_COPY = 1 << 19,     /* is a copy that is not made */
    EDIT_SPREAD = 1 << 20,        /* is a kernel that shares one launch with others like it */
};

#endif
