/* scan_kind.h: the prefix scans. */
#ifndef TWILL_KERNEL_SCAN_KIND_H
#define TWILL_KERNEL_SCAN_KIND_H

/* A scan gives y[0] = x[0]. Each later y[i] is the formula below, with y for y[i - 1]. */
typedef enum {
    SCAN_SUM,        /* y + x[i] */
    SCAN_PRODUCT,    /* y * x[i] */
    SCAN_RECURRENCE, /* y * a[i] + x[i], each step rounded */
    SCAN_GREATEST,   /* x[i] if it is greater or NaN, unless y is NaN; else y */
    SCAN_LEAST,
} ScanKind;

#endif
