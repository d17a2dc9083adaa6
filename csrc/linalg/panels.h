/* Products of rows of X with a panel: a matrix of K columns, stored row by row. W has a row for
 * each feature, and one more for a bias. Z and A have one for each row of X that is in play. */
#ifndef PASSCODE_PANELS_H
#define PASSCODE_PANELS_H

#include "rows.h"

/* Rows that are enough for a product to run at full speed. */
enum { PANEL_BLOCK = 96 };

/* Z = X W, and W += X'A. Dense rows are taken in tiles, and so gain from coming many at a time. */
void multiply_panel(const Rows *X, Range rows, const double *W, int64_t K, double *Z);
void add_to_panel(const Rows *X, Range rows, const double *A, int64_t K, double *W);

/* One of `count` even shares of the features. The bias is in none. */
typedef struct {
    int number, count;
} Stripe;

/* The same for one stripe of some listed rows. */
typedef struct {
    const uint32_t *rows;
    int64_t count;
} RowList;

void multiply_stripe(const Rows *X, RowList list, Stripe stripe, const double *W, int64_t K,
                     double *Z);
void add_stripe(const Rows *X, RowList list, Stripe stripe, const double *A, int64_t K, double *W);

#endif
