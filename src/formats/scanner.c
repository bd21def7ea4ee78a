#include "formats/scanner.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400, LONGEST_EXCERPT = 40 }; /* printf's %f takes 317 for DBL_MAX */

Scanner scanner_of(const void *bytes, size_t size, ShortString *fault) {
    return (Scanner){.rest = {bytes, (const char *)bytes + size}, .fault = fault};
}

bool scan_damaged(Scanner *scanner, const char *cause_format, ...) {
    ShortString cause, line = {""};
    va_list arguments;
    va_start(arguments, cause_format);
    vsnprintf(cause.text, sizeof cause.text, cause_format, arguments);
    va_end(arguments);
    if (scanner->line) line = short_string(" at line %zu", scanner->line);
    return scan_refuse(scanner, "is damaged%s%s%s: %s; export it again",
                       scanner->part ? " in " : "", scanner->part ? scanner->part : "", line.text,
                       cause.text);
}

bool scan_lacks_memory(Scanner *scanner) {
    return scan_refuse(scanner, "does not fit in memory; simplify it");
}

bool scan_check_text(Scanner *scanner) {
    size_t size = slice_length(scanner->rest);
    return !memchr(scanner->rest.at, 0, size < 100 ? size : 100) ||
           scan_refuse(scanner, "is not UTF-8 text; save it as that");
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_space(char c) {
    return (unsigned char)c <= ' ';
}

/* A line ends in a line feed, a carriage return, or both. */
bool scan_line(Scanner *scanner, Slice *line) {
    Slice *rest = &scanner->rest;
    if (scanner->line == 0 && slice_length(*rest) >= 3 && !memcmp(rest->at, BYTE_ORDER_MARK, 3))
        rest->at += 3;
    while (rest->at < rest->end) {
        line->at = rest->at;
        while (rest->at < rest->end && !is_line_end(*rest->at))
            rest->at++;
        line->end = rest->at;
        rest->at += rest->at < rest->end && *rest->at == '\r';
        rest->at += rest->at < rest->end && *rest->at == '\n';
        scanner->line++;
        for (const char *c = line->at; c < line->end; c++)
            if (!is_space(*c)) return true;
    }
    return false;
}

static bool could_group_thousands(Slice word, const char *comma) {
    word.at += *word.at == '-' || *word.at == '+';
    return comma > word.at && comma - word.at <= 3 && *word.at != '0' && word.end - comma == 4;
}

bool scan_number(Scanner *scanner, Slice word, double *number) {
    if (word.at == word.end) return scan_damaged(scanner, "a number is missing");
    if (!slice_to_number(word, number) || !isfinite(*number))
        return scan_damaged(scanner, "\"%s\" is not a finite number", slice_excerpt(word).text);
    for (const char *c = word.at; c < word.end; c++) {
        scanner->has_point |= *c == '.';
        if (*c != ',') continue;
        if (!scanner->comma_number.at) scanner->comma_number = word;
        scanner->comma_is_decimal |= !could_group_thousands(word, c);
    }
    return true;
}

bool scan_numbers(Scanner *scanner, Slice *line, int count, double *numbers) {
    for (int i = 0; i < count; i++)
        if (!scan_number(scanner, slice_next_word(line), &numbers[i])) return false;
    return true;
}

bool scan_check_commas(Scanner *scanner) {
    return !scanner->comma_number.at || (scanner->comma_is_decimal && !scanner->has_point) ||
           scan_refuse(scanner,
                       "has a comma in \"%s\" that may mark decimals or thousands; write numbers "
                       "with a decimal point and no other mark",
                       slice_excerpt(scanner->comma_number).text);
}

Slice slice_of(const char *text) {
    return (Slice){text, text + strlen(text)};
}

Slice slice_next_word(Slice *line) {
    while (line->at < line->end && is_space(*line->at))
        line->at++;
    Slice word = {line->at, line->at};
    while (word.end < line->end && !is_space(*word.end))
        word.end++;
    line->at = word.end;
    return word;
}

bool slice_is(Slice word, const char *wanted) {
    return slice_length(word) == strlen(wanted) && !strncasecmp(word.at, wanted, strlen(wanted));
}

bool slice_to_number(Slice word, double *number) {
    char text[LONGEST_NUMBER + 1], *end = NULL;
    size_t length = slice_length(word);
    if (length == 0 || length > LONGEST_NUMBER) return false;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)(word.at[i] == ',' ? '.' : word.at[i]);
    text[length] = '\0';
    *number = strtod(text, &end);
    return end == text + length && !strpbrk(text, "xX");
}

bool slice_to_nan(Slice word, double *number) {
    *number = NAN;
    return slice_is(word, "nan") || slice_is(word, "-nan");
}

bool is_file_count(double number) {
    return number >= 0 && number <= UINT32_MAX && number == floor(number);
}

ShortString slice_excerpt(Slice slice) {
    ShortString shown = {""};
    size_t length = slice_length(slice);
    for (size_t i = 0; i < length && i < LONGEST_EXCERPT; i++)
        shown.text[i] = (char)(slice.at[i] >= ' ' && slice.at[i] <= '~' ? slice.at[i] : '?');
    return short_string("%s%s", shown.text, length > LONGEST_EXCERPT ? "..." : "");
}

bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

double binary_number(const void *bytes, BinaryType type, bool big_endian) {
    const unsigned char *at = bytes;
    uint64_t bits = 0;
    for (int i = 0; i < type.bytes; i++)
        bits = bits << 8 | at[big_endian ? i : type.bytes - 1 - i];
    if (type.kind == BINARY_FLOAT && type.bytes == sizeof(float)) {
        float value;
        memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
        return value;
    }
    if (type.kind == BINARY_FLOAT) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    bool is_negative = type.kind == BINARY_SIGNED && at[big_endian ? 0 : type.bytes - 1] >> 7;
    return (double)bits - (is_negative ? ldexp(1, 8 * type.bytes) : 0);
}
