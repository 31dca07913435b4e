#include "fuzz.h"
#include "src/base/json_lexer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(input_close) struct input input;
    CLEANUP(json_lexer_deinit) struct json_lexer lexer;
    input_open_memory(data, size, &input);
    json_lexer_init(&lexer, &input);
    size_t tokens = 0;
    for (enum json_token token = json_next(&lexer); token != JSON_END && token != JSON_ERROR;) {
        int64_t number;
        json_scaled_integer(&lexer, 3, &number);
        /* Each token takes a byte, apart from the null that stands for a missing value. */
        if (++tokens > 2 * size || lexer.depth < 0 || lexer.depth > JSON_MAX_DEPTH)
            abort();
        token = token == JSON_KEY ? json_value(&lexer) : json_next(&lexer);
    }
    return 0;
}
