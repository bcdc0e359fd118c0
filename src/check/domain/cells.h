/* cells.h: between live containers and bare contents, which no write can change. */
#ifndef TWILL_CHECK_DOMAIN_CELLS_H
#define TWILL_CHECK_DOMAIN_CELLS_H

#include "check/domain/checker.h"

/* Makes a new container of each one's contents in a value, such as abstract_of_value() gives. */
const AbstractValue *with_cells(Checker *c, const AbstractValue *value);

#endif
