/* Exact conversions between decimal and binary floating point, which the C library has. */
#include "runtime.h"

#include <stdio.h>

/* `text` ends in a zero, and Java's grammar has accepted it. The C locale is never changed in an
 * executable, and Python leaves LC_NUMERIC alone. */
EXPORT double Java_Decimal_parseDouble(Array *text) { return strtod(text->data, NULL); }
EXPORT float Java_Decimal_parseFloat(Array *text) { return strtof(text->data, NULL); }

static bool reads_back(const char *text, double value, bool single) {
    return single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value;
}

/* Tries the nearest decimal of `count` digits, and the one above: below a power of two the gap
 * is only half as wide, so the nearest may fail where its neighbour does not. */
static bool try_digits(char *text, size_t size, double value, bool single, int count) {
    snprintf(text, size, "%.*e", count - 1, value);
    if (reads_back(text, value, single)) return true;
    if (text[count] == '9') return false; /* the one above is shorter, and would have been found */
    text[count]++;
    return reads_back(text, value, single);
}

/* Writes `d.ddde±x`: the shortest decimal, of two digits at least, that reads back as `value`,
 * which is positive and finite. Gives its length. */
EXPORT int32_t Java_Decimal_shortest(double value, int32_t single, Array *text) {
    int low = 2, high = single ? 9 : 17;
    while (low < high) {
        /* Most values need either few digits or nearly all. */
        int count = high - low > 4 && high > 15 ? 15 : (low + high) / 2;
        if (try_digits(text->data, text->length, value, single, count)) high = count;
        else low = count + 1;
    }
    try_digits(text->data, text->length, value, single, low);
    return strlen(text->data);
}
