#include "json_lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "names.h"

enum {
    CHUNK = 256 << 10,
    LOOKAHEAD = 512, /* kept past a token, to judge whether a quote ends its string */
    PADDING = 8,     /* so that strings can be scanned a word at a time */
};

void json_lexer_init(struct json_lexer *lexer, struct input *input)
{
    *lexer = (struct json_lexer){.input = input, .capacity = CHUNK, .text = ""};
    lexer->buffer = lexer->at = lexer->end = allocate(CHUNK + PADDING, 1);
}

void json_lexer_deinit(struct json_lexer *lexer)
{
    release(lexer->buffer);
    text_deinit(&lexer->unescaped);
    error_destroy(lexer->error);
}

struct error *json_take_error(struct json_lexer *lexer)
{
    struct error *error = lexer->error;
    lexer->error = NULL;
    return error;
}

static enum json_token stop(struct json_lexer *lexer)
{
    lexer->at = lexer->end;
    lexer->drained = true;
    return lexer->error ? JSON_ERROR : JSON_END;
}

static enum json_token fail(struct json_lexer *lexer, const char *problem)
{
    if (!lexer->error)
        lexer->error = error_create("%s at byte %" PRId64, problem,
                                    lexer->consumed + (lexer->at - lexer->buffer));
    return stop(lexer);
}

#define TOO_LONG "a JSON string is longer than the limit of 1 MiB"

/* Keeps the bytes from `at` on, and reads more behind them. */
static void refill(struct json_lexer *lexer)
{
    size_t kept = (size_t)(lexer->end - lexer->at), count = 1;
    if (kept > NAME_LIMIT + 2 * LOOKAHEAD) {
        fail(lexer, TOO_LONG);
        return;
    }
    lexer->consumed += lexer->at - lexer->buffer;
    memmove(lexer->buffer, lexer->at, kept);
    if (kept > lexer->capacity / 2) {
        lexer->capacity *= 2;
        lexer->buffer = reallocate(lexer->buffer, lexer->capacity + PADDING, 1);
    }
    for (; count > 0 && kept < lexer->capacity && !lexer->error; kept += count)
        lexer->error =
            input_read(lexer->input, lexer->buffer + kept, lexer->capacity - kept, &count);
    lexer->drained = count == 0;
    lexer->at = lexer->buffer;
    lexer->end = lexer->buffer + kept;
    memset(lexer->end, 0, PADDING);
    if (lexer->error)
        stop(lexer);
}

static bool near_end(const struct json_lexer *lexer, const char *at)
{
    return lexer->end - at < LOOKAHEAD && !lexer->drained;
}

enum { SPACE = 1, COMMA = 2, WORD = 4 };
#define DIGITS(x) ['0'] = (x), (x), (x), (x), (x), (x), (x), (x), (x), (x)
static const unsigned char classes[256] = {
    [' '] = SPACE, ['\n'] = SPACE, ['\r'] = SPACE, ['\t'] = SPACE, [','] = COMMA, DIGITS(WORD),
    ['-'] = WORD,  ['+'] = WORD,   ['.'] = WORD,   ['e'] = WORD,   ['E'] = WORD,
};

static char *skip_class(char *at, unsigned mask)
{
    while (classes[(unsigned char)*at] & mask)
        at++;
    return at;
}

/* The first quote, backslash or NUL. */
static inline __attribute__((always_inline)) char *find_special(char *at)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (;; at += sizeof ones) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t quotes = word ^ ones * '"', slashes = word ^ ones * '\\';
        uint64_t zeros =
            ((quotes - ones) & ~quotes) | ((slashes - ones) & ~slashes) | ((word - ones) & ~word);
        if (zeros & ones << 7)
            return at + __builtin_ctzll(zeros & ones << 7) / 8;
    }
}

static int hex_quad(const char *at, const char *end)
{
    int value = 0;
    for (int i = 0; i < 4; i++) {
        if (at + i >= end || !isxdigit((unsigned char)at[i]))
            return -1;
        value = value * 16 + (at[i] <= '9' ? at[i] - '0' : (at[i] | 0x20) - 'a' + 10);
    }
    return value;
}

/* A backslash that starts no escape stays a backslash, as in a Windows path. */
static void unescape(struct json_lexer *lexer)
{
    static const char codes[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    struct text *out = &lexer->unescaped;
    text_clear(out);
    const char *at = lexer->text, *end = at + lexer->length;
    for (const char *slash; (slash = memchr(at, '\\', (size_t)(end - at))) && slash + 1 < end;) {
        text_append(out, at, (size_t)(slash - at));
        const char *code = memchr(codes, slash[1], sizeof codes - 1);
        int point = slash[1] == 'u' ? hex_quad(slash + 2, end) : -1;
        at = slash + (code ? 2 : point >= 0 ? 6 : 1);
        if (point < 0) {
            text_append(out, code ? &meanings[code - codes] : "\\", 1);
            continue;
        }
        int low = end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? hex_quad(at + 2, end) : 0;
        if (point >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
            at += 6;
        }
        text_add_code_point(out, (uint32_t)point);
    }
    text_append(out, at, (size_t)(end - at));
    lexer->text = out->data;
    lexer->length = out->length;
}

static bool is_key(char *at)
{
    char *quote = *at == '"' ? find_special(at + 1) : at;
    return *quote == '"' && *skip_class(quote + 1, SPACE) == ':';
}

/*
 * Whether a quote that is followed by `next` ends its string. Once a string has shown an unescaped
 * quote, a comma or bracket proves little, so what comes after that must fit too.
 */
static bool closes_string(const struct json_lexer *lexer, char *next, bool suspect)
{
    char closer = lexer->depth ? lexer->closers[lexer->depth - 1] : '\0';
    if (next == lexer->end)
        return true;
    if (!suspect)
        return *next == ',' || *next == closer || (*next == ':' && !lexer->in_value);
    if (*next == closer) {
        char *after = skip_class(next + 1, SPACE);
        return after == lexer->end || *after == ',' || *after == '}' || *after == ']';
    }
    return *next == ',' && (closer != '}' || is_key(skip_class(next + 1, SPACE)));
}

static int count_braces(const char *at, const char *end)
{
    int open = 0;
    for (; at < end; at++)
        open += (*at == '{') - (*at == '}');
    return open;
}

/* Whether the braces that a string has opened close within it, as a printed dict's do. */
static bool is_inside_dict(const struct json_lexer *lexer, char *at, int open)
{
    const char *limit = at + min64(lexer->end - at, LOOKAHEAD - 1);
    if (open <= 0)
        return false;
    for (; at < limit && open > 0 && *at != '\n'; at++)
        open += count_braces(at, at + 1);
    return open == 0 && !strchr(",]}", *skip_class(at, SPACE));
}

/* In `"C:\dir\",` at the end of a line, the last backslash escapes nothing. */
static bool ends_line(const char *at)
{
    at += *at == ',';
    return *at == '\n' || *at == '\r';
}

/* JSON_END here means that the buffer ran out first. */
static enum json_token scan_string(struct json_lexer *lexer)
{
    bool escaped = false, suspect = false;
    const char *counted = lexer->at;
    int braces = 0;
    for (char *at = lexer->at + 1;; at++) {
        at = find_special(at);
        if (near_end(lexer, at) || at >= lexer->end)
            return JSON_END;
        if (*at == '\\') {
            escaped = true;
            at += at + 1 < lexer->end && !(at[1] == '"' && ends_line(at + 2));
        } else if (*at == '"') {
            char *next = skip_class(at + 1, SPACE);
            if (next == lexer->end && !lexer->drained)
                return JSON_END;
            if (suspect) {
                braces += count_braces(counted, at);
                counted = at;
            }
            if (!closes_string(lexer, next, suspect) || is_inside_dict(lexer, at, braces)) {
                suspect = true;
                continue;
            }
            lexer->text = lexer->at + 1;
            lexer->length = (size_t)(at - lexer->text);
            if (lexer->length > NAME_LIMIT)
                return fail(lexer, TOO_LONG);
            if (escaped)
                unescape(lexer);
            bool key = *next == ':';
            lexer->at = next + key;
            return key ? JSON_KEY : JSON_STRING;
        }
    }
}

static enum json_token scan_word(struct json_lexer *lexer)
{
    char *start = lexer->at, *at = skip_class(start, WORD);
    bool number = at > start && !isalpha((unsigned char)*at);
    while (isalpha((unsigned char)*at))
        at++;
    if (at == lexer->end)
        return lexer->drained ? stop(lexer) : fail(lexer, "a JSON number is too long");
    lexer->text = start;
    lexer->length = (size_t)(at - start);
    static const struct {
        const char *word;
        enum json_token token;
    } words[] = {{"true", JSON_TRUE}, {"false", JSON_FALSE}, {"null", JSON_NULL},
                 {"nan", JSON_NULL},  {"inf", JSON_NULL},    {"infinity", JSON_NULL},
                 {"none", JSON_NULL}};
    start += *start == '-';
    for (size_t i = 0; !number && i < COUNT_OF(words); i++)
        if (strlen(words[i].word) == (size_t)(at - start) &&
            strncasecmp(start, words[i].word, (size_t)(at - start)) == 0) {
            lexer->at = at;
            return words[i].token;
        }
    if (!number)
        return fail(lexer, "the JSON is corrupt");
    lexer->at = at;
    return JSON_NUMBER;
}

/* A writer that died can leave a tail of NULs, which is an end and not corruption. */
static enum json_token scan_nuls(struct json_lexer *lexer)
{
    for (;;) {
        while (lexer->at < lexer->end && *lexer->at == '\0')
            lexer->at++;
        if (lexer->at < lexer->end)
            return fail(lexer, "the JSON is corrupt");
        if (lexer->drained)
            return stop(lexer);
        refill(lexer);
    }
}

static __attribute__((noinline)) enum json_token scan_any(struct json_lexer *lexer)
{
    for (;;) {
        lexer->at = skip_class(lexer->at, SPACE | COMMA);
        if (near_end(lexer, lexer->at)) {
            refill(lexer);
            continue;
        }
        char first = *lexer->at;
        if (first == '"') {
            enum json_token token = scan_string(lexer);
            if (token != JSON_END)
                return token;
            if (lexer->drained)
                return stop(lexer);
            refill(lexer);
        } else if (first == '{' || first == '[') {
            if (lexer->depth == JSON_MAX_DEPTH)
                return fail(lexer, "the JSON is nested deeper than the limit of 256 levels");
            lexer->closers[lexer->depth++] = first == '{' ? '}' : ']';
            lexer->at++;
            return first == '{' ? JSON_OBJECT : JSON_ARRAY;
        } else if (first == '}' || first == ']') {
            if (lexer->depth == 0 || lexer->closers[lexer->depth - 1] != first)
                return fail(lexer, "the JSON is corrupt");
            lexer->depth--;
            lexer->at++;
            return JSON_CLOSE;
        } else {
            return first ? scan_word(lexer) : scan_nuls(lexer);
        }
    }
}

/* Nearly every token is a plain key, string or number, far from the buffer's end. */
static inline enum json_token scan(struct json_lexer *lexer)
{
    char *at = lexer->at = skip_class(lexer->at, SPACE | COMMA), *end;
    enum json_token token = JSON_NUMBER;
    if (*at == '"') {
        end = find_special(++at);
        bool key = end[1] == ':' && !lexer->in_value;
        if (*end != '"' || (!key && end[1] != ',') || lexer->end - end < LOOKAHEAD ||
            end - at > NAME_LIMIT)
            return scan_any(lexer);
        token = key ? JSON_KEY : JSON_STRING;
        lexer->at = end + 2;
    } else {
        end = skip_class(at, WORD);
        if (end == at || !(classes[(unsigned char)*end] & (SPACE | COMMA)))
            return scan_any(lexer);
        lexer->at = end;
    }
    lexer->text = at;
    lexer->length = (size_t)(end - at);
    return token;
}

enum json_token json_next(struct json_lexer *lexer)
{
    enum json_token held = lexer->held;
    lexer->held = JSON_END;
    return held != JSON_END ? held : scan(lexer);
}

enum json_token json_value(struct json_lexer *lexer)
{
    /* Only a value that follows its key directly is sure not to be the next key. */
    lexer->in_value = *skip_class(lexer->at, SPACE) == '"';
    enum json_token token = json_next(lexer);
    lexer->in_value = false;
    if (token != JSON_KEY && token != JSON_CLOSE)
        return token;
    lexer->held = token;
    return JSON_NULL;
}

bool json_next_key(struct json_lexer *lexer)
{
    enum json_token token = json_next(lexer);
    if (token != JSON_KEY && token != JSON_CLOSE && token != JSON_END && token != JSON_ERROR) {
        /* A key that the file's end has parted from its colon looks like a string. */
        if (lexer->at == lexer->end)
            stop(lexer);
        else
            fail(lexer, "the JSON is corrupt");
    }
    return token == JSON_KEY;
}

bool json_next_item(struct json_lexer *lexer, enum json_token *token)
{
    *token = json_next(lexer);
    if (*token == JSON_KEY)
        *token = fail(lexer, "the JSON is corrupt");
    return *token != JSON_CLOSE && *token != JSON_END && *token != JSON_ERROR;
}

void json_skip(struct json_lexer *lexer, enum json_token token)
{
    if (token != JSON_OBJECT && token != JSON_ARRAY)
        return;
    for (int outside = lexer->depth - 1; lexer->depth > outside;) {
        token = scan(lexer);
        if (token == JSON_END || token == JSON_ERROR)
            return;
    }
}

bool json_scaled_integer(const struct json_lexer *lexer, int decimals, int64_t *value)
{
    const char *at = lexer->text, *end = at + lexer->length;
    bool negative = at < end && *at == '-', fraction = false, any = false;
    uint64_t digits = 0;
    int scale = decimals;
    for (at += negative; at < end; at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (digit <= 9 && digits < UINT64_MAX / 10 - 1) {
            digits = digits * 10 + digit;
            scale -= fraction;
            any = true;
        } else if (digit <= 9) {
            scale += !fraction;
        } else if (*at == '.' && !fraction) {
            fraction = true;
        } else {
            break;
        }
    }
    if (at + 1 < end && (*at | 0x20) == 'e') {
        int sign = *++at == '-' ? -1 : 1, exponent = 0;
        for (at += *at == '-' || *at == '+'; at < end && isdigit((unsigned char)*at); at++)
            exponent = exponent < 1000 ? exponent * 10 + (*at - '0') : exponent;
        scale += sign * exponent;
    }
    for (; scale < 0 && digits; scale++)
        digits = (digits + (scale == -1 ? 5 : 0)) / 10;
    for (; scale > 0 && digits && digits <= INT64_MAX / 10; scale--)
        digits *= 10;
    if (!any || at != end || digits > INT64_MAX || (scale > 0 && digits))
        return false;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

bool json_enter(struct json_lexer *lexer, enum json_token wanted)
{
    enum json_token token = json_value(lexer);
    if (token != wanted)
        json_skip(lexer, token);
    return token == wanted;
}

bool json_read_integer(struct json_lexer *lexer, int decimals, int64_t *value)
{
    enum json_token token = json_value(lexer);
    json_skip(lexer, token);
    return (token == JSON_NUMBER || token == JSON_STRING) &&
           json_scaled_integer(lexer, decimals, value);
}
