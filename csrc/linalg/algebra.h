/* Arithmetic on vectors as long as w, shared among the workers. */
#ifndef PASSCODE_ALGEBRA_H
#define PASSCODE_ALGEBRA_H

#include "runtime/workers.h"

double dot(Workers *workers, const double *x, const double *y);
double dot_of_first(Workers *workers, const double *x, const double *y, int64_t length);

/* result = a x + b y. The result may be x or y. */
void combine(Workers *workers, double *result, double a, const double *x, double b,
             const double *y);

/* `from` may be `to`, or NULL for zeros. */
void set_weights(Workers *workers, double *to, const double *from);

/* The same for a vector of any length. */
void set_vector(Workers *workers, double *to, const double *from, int64_t length);

/* Adds the start of each worker's scratch but the leader's. */
void add_others_scratch(Workers *workers, double *sum, int64_t length);

/* Sums over the rows of the sample with this stride: the task adds each block's part to its
 * worker's scratch, and the total is returned in the leader's. */
double *sum_vectors(Workers *workers, int64_t stride, RangeTask *task, const void *context);
/* The same for the start of the scratch alone. */
double *sum_short_vectors(Workers *workers, int64_t length, int64_t stride, RangeTask *task,
                          const void *context);

#endif
