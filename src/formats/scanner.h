/* Lines, words and numbers from a file that is in memory, and the wording of its faults. Expects
 * the C locale. A false result means that the file is refused, and that the fault is written. */
#ifndef PBMPM_FORMATS_SCANNER_H
#define PBMPM_FORMATS_SCANNER_H

#include <stdint.h>

#include "base/text.h"

/* A range of bytes. */
typedef struct {
    const char *at, *end;
} Slice;

typedef struct {
    Slice rest;            /* of the file */
    size_t line;           /* the last one taken, or 0 where lines mean nothing */
    const char *part;      /* of the file, that is being read, or NULL */
    ShortString *fault;    /* a clause to follow the file's name, with the cause and the remedy */
    Slice comma_number;    /* the first number that had a comma */
    bool has_point;        /* some number had one */
    bool comma_is_decimal; /* some comma cannot be one that groups thousands */
} Scanner;

Scanner scanner_of(const void *bytes, size_t size, ShortString *fault);

#define scan_refuse(scanner, ...) (*(scanner)->fault = short_string(__VA_ARGS__), false)
bool scan_damaged(Scanner *scanner, const char *cause_format, ...) PRINTF_LIKE(2, 3);
bool scan_lacks_memory(Scanner *scanner);

/* Refuses UTF-16, and binary data. */
bool scan_check_text(Scanner *scanner);

/* The next line that is not blank. Returns false, with no fault, at the end. */
bool scan_line(Scanner *scanner, Slice *line);

/* A finite decimal number, with a point or a comma. */
bool scan_number(Scanner *scanner, Slice word, double *number);

/* Takes `count` of them from the line. */
bool scan_numbers(Scanner *scanner, Slice *line, int count, double *numbers);

/* After the last number: refuses commas that may have grouped thousands. */
bool scan_check_commas(Scanner *scanner);

/* ---- These write no fault ---- */

static inline size_t slice_length(Slice slice) {
    return (size_t)(slice.end - slice.at);
}

Slice slice_of(const char *text);

/* Empty at the end of the line. */
Slice slice_next_word(Slice *line);

/* Ignores case. */
bool slice_is(Slice word, const char *wanted);

/* It may be infinite, or NaN, if that is what the word says. */
bool slice_to_number(Slice word, double *number);

/* Whether it is "nan", which it then stores. */
bool slice_to_nan(Slice word, double *number);

/* Whether it is whole, and fits 32 bits with no sign. */
bool is_file_count(double number);

/* For a message: cut short, and with anything but printable ASCII replaced. */
ShortString slice_excerpt(Slice slice);

/* Whether a file's name ends in a dot and this, in any case. */
bool has_extension(const char *name, const char *extension);

/* How a binary file stores a number. */
typedef enum { BINARY_UNSIGNED, BINARY_SIGNED, BINARY_FLOAT } BinaryKind;
typedef struct {
    BinaryKind kind;
    int bytes; /* 1, 2, 4 or 8; for a float, 4 or 8 */
} BinaryType;

double binary_number(const void *bytes, BinaryType type, bool big_endian);

#endif
