#include "formats/csv.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#include "base/array.h"
#include "base/text.h"

#define SEPARATORS ",;\t"
#define PADDING " \t\""

/* The first number of some kind, for a message. */
typedef struct {
    size_t line; /* 0 if there is none */
    ShortString text;
} Sighting;

typedef struct {
    const char *path;
    const char *const *names;
    int name_count;
    const pbmpm_log *log;
    size_t line;
    char text[MAX_CSV_LINE_BYTES + 1], pieces[MAX_CSV_LINE_BYTES + 1];
    char *fields[MAX_CSV_LINE_BYTES + 1]; /* within `pieces` */
    size_t field_count, filled_count;     /* the second leaves out empty ones at the end */
    char separator;                       /* 0 until the header is read */
    size_t least_fields, most_fields;
    size_t field_of_column[MAX_CSV_COLUMNS];
    Sighting missing_name; /* of the line that came nearest to being the header */
    int most_names_found;
    Sighting title; /* the last line above the first row of a table with no names */
    Sighting point, comma;
    bool comma_is_decimal; /* some comma cannot be one that groups thousands */
} Reader;

static pbmpm_status refuse_at(const Reader *reader, size_t line, ShortString reason) {
    return log_failure(reader->log, PBMPM_BAD_INPUT, "%s:%zu: %s", reader->path, line, reason.text);
}

#define refuse(reader, ...) refuse_at(reader, (reader)->line, short_string(__VA_ARGS__))

/* ---- Fields ---- */

static char *trim(char *text) {
    text += strspn(text, PADDING);
    for (size_t length = strlen(text); length > 0 && strchr(PADDING, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

/* A field that starts with a quote may hold separators. */
static void split(Reader *reader, char separator) {
    reader->field_count = reader->filled_count = 0;
    char *next = memcpy(reader->pieces, reader->text, strlen(reader->text) + 1);
    while (next) {
        char *field = next, *end = field + strspn(field, " ");
        while (*end == '"' && strchr(end + 1, '"'))
            end = strchr(end + 1, '"') + 1;
        next = strchr(end, separator);
        if (next) *next++ = '\0';
        field = trim(field);
        reader->fields[reader->field_count++] = field;
        if (*field) reader->filled_count = reader->field_count;
    }
}

/* What a spreadsheet puts in place of a number: #DIV/0!, #NAME? or #N/A, in any language. */
static bool is_error_value(const char *field) {
    size_t length = strlen(field);
    return !strchr(field, ' ') && (strchr("!?", field[length - 1]) || strcmp(field, "#NV") == 0 ||
                                   strncmp(field, "#N/", strlen("#N/")) == 0);
}

/* ---- The header ---- */

/* How many fields have the name. Case counts only if it tells two of them apart. */
static size_t find_column(Reader *reader, int column) {
    size_t matches = 0;
    for (int exact = 1; exact >= 0 && !matches; exact--)
        for (size_t field = 0; field < reader->field_count; field++)
            if ((exact ? strcmp : strcasecmp)(reader->fields[field], reader->names[column]) == 0) {
                reader->field_of_column[column] = field;
                matches++;
            }
    return matches;
}

/* The header is the first line that has every name, and it shows which separator is in use. */
static pbmpm_status try_header(Reader *reader, char separator) {
    split(reader, separator);
    const char *missing = NULL, *repeated = NULL;
    int found = 0;
    for (int column = reader->name_count - 1; column >= 0; column--) {
        size_t matches = find_column(reader, column);
        found += matches > 0;
        if (matches == 0) missing = reader->names[column];
        if (matches > 1) repeated = reader->names[column];
    }
    if (missing && (!reader->missing_name.line || found > reader->most_names_found)) {
        reader->missing_name = (Sighting){reader->line, short_string("%s", missing)};
        reader->most_names_found = found;
    }
    if (missing) return PBMPM_OK;
    if (repeated) return refuse(reader, "two columns are named \"%s\"; rename one", repeated);
    reader->separator = separator;
    reader->least_fields = reader->filled_count;
    reader->most_fields = reader->field_count;
    return PBMPM_OK;
}

/* ---- Rows ---- */

static bool could_group_thousands(const char *field, const char *comma) {
    field += strspn(field, "+-");
    return comma > field && comma - field <= 3 && *field != '0' && strlen(comma + 1) == 3 &&
           strspn(comma + 1, "0123456789") == 3;
}

static pbmpm_status read_number(Reader *reader, int column, double *number) {
    char *field = reader->fields[reader->field_of_column[column]], *end = NULL;
    char *comma = strchr(field, ',');
    Sighting *mark = comma ? &reader->comma : strchr(field, '.') ? &reader->point : NULL;
    if (mark && !mark->line) *mark = (Sighting){reader->line, excerpt(field)};
    if (comma) *comma = '.';
    *number = strtod(field, &end);
    if (comma) *comma = ',';
    reader->comma_is_decimal |= comma && !could_group_thousands(field, comma);
    if (end != field && !*end && isfinite(*number)) return PBMPM_OK;
    return refuse(reader, "%s is \"%s\"; it must be a finite number", reader->names[column],
                  excerpt(field).text);
}

static pbmpm_status read_row(Reader *reader, CsvTable *table) {
    if (reader->field_count < reader->least_fields || reader->filled_count > reader->most_fields)
        return refuse(reader,
                      "the header has %zu fields and this row has %zu; give one number for each "
                      "column",
                      reader->most_fields, reader->field_count);
    if (!ARRAY_MAKE_ROOM(table->rows, table->count, table->capacity))
        return log_out_of_memory(reader->log, reader->path);
    pbmpm_status status = PBMPM_OK;
    for (int column = 0; column < reader->name_count && !status; column++)
        status = read_number(reader, column, &table->rows[table->count][column]);
    table->count += !status;
    return status;
}

/* ---- The file ---- */

static bool starts_with_number(const char *text) {
    text += strspn(text, PADDING);
    text += strspn(text, "+-.");
    return *text >= '0' && *text <= '9';
}

/* A row whose first number is damaged looks like text. */
static void doubt_title(Reader *reader) {
    const char *title = reader->title.text.text, *rest = strchr(title, reader->separator);
    if (rest && starts_with_number(rest + 1))
        log_message(reader->log, PBMPM_WARNING,
                    "%s:%zu: \"%s\" is passed over as text; if it is a row, mend its first number",
                    reader->path, reader->title.line, excerpt(title).text);
}

/* With no names to look for, the first row shows the separator and the number of columns. */
static pbmpm_status take_first_row(Reader *reader, CsvTable *table) {
    static const char *const NAMES[MAX_CSV_COLUMNS] = {"column 1", "column 2", "column 3",
                                                       "column 4", "column 5", "column 6",
                                                       "column 7", "column 8"};
    const char *text = reader->text, *tab = strchr(text + strspn(text, PADDING), '\t');
    reader->separator = strchr(text, ';') ? ';' : tab && tab[strspn(tab, PADDING)] ? '\t' : ',';
    split(reader, reader->separator);
    if (reader->filled_count > MAX_CSV_COLUMNS)
        return refuse(reader, "the limit is %d columns", MAX_CSV_COLUMNS);
    doubt_title(reader);
    reader->names = NAMES;
    reader->least_fields = reader->most_fields = reader->filled_count;
    for (; (size_t)reader->name_count < reader->filled_count; reader->name_count++)
        reader->field_of_column[reader->name_count] = (size_t)reader->name_count;
    return read_row(reader, table);
}

static pbmpm_status take_line(Reader *reader, CsvTable *table) {
    char *text = reader->text;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        memset(text, ' ', strlen(BYTE_ORDER_MARK));
    if (!text[strspn(text, PADDING SEPARATORS)]) return PBMPM_OK;
    if (reader->separator) {
        split(reader, reader->separator);
        bool comment = *reader->fields[0] == '#' && !is_error_value(reader->fields[0]);
        return comment ? PBMPM_OK : read_row(reader, table);
    }
    pbmpm_status status = PBMPM_OK;
    if (!reader->names && starts_with_number(text)) return take_first_row(reader, table);
    if (!strstr(text, "# ")) reader->title = (Sighting){reader->line, short_string("%s", text)};
    if (!reader->names || text[strspn(text, PADDING)] == '#') return status;
    for (const char *separator = SEPARATORS; *separator && !reader->separator && !status;)
        status = try_header(reader, *separator++);
    return status;
}

/* A line ends in a line feed, a carriage return, or both. */
static pbmpm_status read_line(Reader *reader, FILE *file) {
    size_t length = 0;
    int c = getc(file);
    if (c != EOF && ++reader->line > MAX_CSV_LINES)
        return refuse(reader, "the limit is %d lines; thin the record", MAX_CSV_LINES);
    for (; c != EOF && c != '\n' && c != '\r'; c = getc(file)) {
        if (c == '\0') return refuse(reader, "this is not UTF-8 text; save the file as UTF-8 CSV");
        if (length == MAX_CSV_LINE_BYTES)
            return refuse(reader, "the limit for a line is %d bytes", MAX_CSV_LINE_BYTES);
        reader->text[length++] = (char)c;
    }
    reader->text[length] = '\0';
    if (c == '\r' && (c = getc(file)) != '\n') ungetc(c, file);
    return PBMPM_OK;
}

static pbmpm_status check_whole(const Reader *reader, const CsvTable *table) {
    const Sighting *missing = &reader->missing_name, *comma = &reader->comma;
    if (!reader->separator && missing->line)
        return refuse_at(reader, missing->line,
                         short_string("no column is named \"%s\"; a line must name the columns, "
                                      "with commas, semicolons or tabs between",
                                      missing->text.text));
    if (table->count == 0)
        return log_failure(reader->log, PBMPM_BAD_INPUT, "%s: holds no rows of numbers",
                           reader->path);
    if (comma->line && (reader->point.line || !reader->comma_is_decimal))
        return refuse_at(reader, comma->line,
                         short_string("the comma in \"%s\" may mark decimals or thousands; write "
                                      "numbers with a decimal point and no other mark",
                                      comma->text.text));
    return PBMPM_OK;
}

static pbmpm_status read_file(Reader *reader, CsvTable *table) {
    *table = (CsvTable){0};
    locale_t locale = c_locale_enter();
    FILE *file = fopen(reader->path, "rb");
    pbmpm_status status = PBMPM_OK;
    while (file && !status && !feof(file) && !ferror(file)) {
        status = read_line(reader, file);
        if (!status) status = take_line(reader, table);
    }
    if (!file || ferror(file))
        status = log_failure(reader->log, PBMPM_BAD_INPUT, "%s: cannot read it: %s", reader->path,
                             strerror(errno));
    if (!status) status = check_whole(reader, table);
    if (file) fclose(file);
    c_locale_leave(locale);
    return status;
}

pbmpm_status csv_read(const char *path, const char *const names[MAX_CSV_COLUMNS],
                      const pbmpm_log *log, CsvTable *table) {
    Reader reader = {.path = path, .names = names, .log = log};
    while (reader.name_count < MAX_CSV_COLUMNS && names[reader.name_count])
        reader.name_count++;
    return read_file(&reader, table);
}

pbmpm_status csv_read_in_order(const char *path, const pbmpm_log *log, CsvTable *table,
                               int *columns) {
    Reader reader = {.path = path, .log = log};
    pbmpm_status status = read_file(&reader, table);
    *columns = reader.name_count;
    return status;
}
