/*
 * The one error type. A function that can fail returns NULL, or an error that the caller owns. Its
 * message is one line for the user: what went wrong, and the remedy where there is one.
 */
#ifndef GPUGAP_BASE_ERROR_H
#define GPUGAP_BASE_ERROR_H

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))

struct error {
    char *message;
};

MUST_CHECK PRINTF(1)
    __attribute__((returns_nonnull)) struct error *error_create(const char *format, ...);
void error_destroy(struct error *error);

/* Puts "PREFIX: " before the message. Passes NULL through. */
MUST_CHECK PRINTF(2) struct error *error_prefix(struct error *error, const char *format, ...);

/* Returns from the calling function if `call` fails. */
#define TRY(call)                        \
    do {                                 \
        struct error *failure_ = (call); \
        if (failure_)                    \
            return failure_;             \
    } while (0)

#endif
