/* format.h: a source in canonical style.
 *
 * The author decides where lines break, and the formatter decides the rest. The
 * result means what the source did and holds all its comments, and formatting
 * it again changes nothing. docs/commands.md describes the style. */
#ifndef TWILL_FORMATTER_FORMAT_H
#define TWILL_FORMATTER_FORMAT_H

#include "base/text/source.h"

/* Fails at the first syntax error. */
Text *format_source(const Source *source);

#endif
