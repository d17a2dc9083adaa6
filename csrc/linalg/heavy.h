/* The heaviest columns of X, and the factor of their part of X'DX. Raw columns and the bias are
 * large and nearly parallel, which no scaling by the diagonal mends. */
#ifndef PASSCODE_HEAVY_H
#define PASSCODE_HEAVY_H

#include "cholesky.h"

enum { MOST_HEAVY = 512 };

typedef struct {
    int count;                   /* with the bias, which is last */
    int64_t columns[MOST_HEAVY]; /* ascending */
    int16_t *places;             /* each column's in that list, or -1 */
    double *squares;             /* one for each worker, of which the first becomes the factor */
} Heavy;

/* At most `count` of the columns that have the largest sizes. It may fail the call. */
Heavy *choose_heavy(Workers *workers, Arena *arena, const Rows *X, const double *sizes, int count);

/* Factors the ridge plus their part of X'DX. The selector gives D for each block of rows. */
typedef void RowSelector(const void *context, const Worker *worker, Range rows, Selection *D);
void factor_heavy(const Heavy *heavy, Workers *workers, const Rows *X, RowSelector *selector,
                  const void *context, Ridge ridge);

/* Sets the heavy entries of `quotient`, which may be x, to those of x divided by the factored
 * matrix. Entry j is at j * stride. */
void divide_heavy(const Heavy *heavy, const double *x, int64_t stride, double *quotient);

#endif
