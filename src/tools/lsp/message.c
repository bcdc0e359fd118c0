#include "tools/lsp/message.h"

#include "base/error.h"
#include "formats/json.h"

static Header scan(Json json) {
    if (!json.bytes)
        fail("the message lacks a value");
    return (Header){.text = json, .at = json.bytes};
}

static Json take_value(Header *scanner) {
    header_peek(scanner);
    const char *begin = scanner->at;
    json_skip(scanner);
    return chars_between(begin, scanner->at);
}

Json json_of(Chars text) {
    Header scanner = scan(text);
    Json json = take_value(&scanner);
    header_end(&scanner);
    return json;
}

static Json find_member(Json object, const char *name) {
    if (!object.bytes)
        return object;
    Header scanner = scan(object);
    for (Text *key = NULL; json_take_member(&scanner, &key);) {
        Json value = take_value(&scanner);
        if (chars_are(text_chars(key), name))
            return value;
    }
    return (Json){0};
}

Json json_member(Json object, const char *name) {
    Json value = find_member(object, name);
    return chars_are(value, "null") ? (Json){0} : value;
}

bool json_has_member(Json object, const char *name) {
    return find_member(object, name).bytes != NULL;
}

Json json_last_item(Json array) {
    Header scanner = scan(array);
    Json item = {0};
    header_expect(&scanner, "[");
    for (; !header_accept(&scanner, "]"); header_accept(&scanner, ","))
        item = take_value(&scanner);
    return item;
}

Text *json_string(Json string) {
    Header scanner = scan(string);
    return json_take_string(&scanner);
}

size_t json_count(Json number) {
    Header scanner = scan(number);
    return (size_t)header_count(&scanner);
}

void json_next_item(Text *out) {
    if (out->bytes[out->length - 1] != '[')
        text_append_byte(out, ',');
}
