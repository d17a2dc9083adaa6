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

/* A worker's sum begins with the first, and the leader ends them all with the last. */
void clear_heavy(const Heavy *heavy, const Worker *worker);
void add_heavy_products(const Heavy *heavy, const Worker *worker, const Rows *X,
                        const Selection *D);
void factor_heavy(const Heavy *heavy, Workers *workers, Ridge ridge);

/* All of that, for a D whose entries a function gives. */
typedef double RowFactor(const void *context, int64_t i);
void factor_weighted(const Heavy *heavy, Workers *workers, const Rows *X, RowFactor *factor,
                     const void *context, Ridge ridge);

/* Divides the heavy entries of x by the factored matrix. `sum` gets them, times `kept` plus these.
 * Entry j is at j * stride. */
void divide_heavy(const Heavy *heavy, const double *x, int64_t stride, double kept, double *sum);

#endif
