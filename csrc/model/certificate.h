/* The pass that certifies an iterate. */
#ifndef PASSCODE_CERTIFICATE_H
#define PASSCODE_CERTIFICATE_H

#include "block.h"
#include "solve.h"

/* Sees each block's margins while they are at hand. */
typedef struct {
    void (*visit)(const void *context, Range rows, const Block *block, const double *z);
    const void *context;
} Visitor;

/* Evaluates w and the iterate's alpha, balanced if need be, over all rows, trusting nothing that
 * was kept up along the way. w-bar is NULL, or, for a scalar loss without a free intercept,
 * straight from `imply_weights`. The visitor may be NULL, and sees nothing of K classes. */
Certificate certify(const Solve *s, const double *w, const double *w_bar, const Visitor *visitor);

/* The rest of that, given what balance_alpha returned and how the sums were made. */
Certificate certify_balanced(const Solve *s, const double *w, const double *w_bar,
                             const Visitor *visitor, double miss, Depths depths);
Depths depths_of(const Solve *s);

/* The iterate's w-bar, in the leader's scratch. */
double *sum_implied_weights(const Solve *s);

/* Sets the iterate's w to that. */
void imply_weights(const Solve *s);

/* Sets `scaled`, which may be alpha, to these rows' part of it times theta. */
void scale_alpha(const Problem *p, Range rows, const double *alpha, double theta, double *scaled);

/* The end of `certify`, for passes that choose alpha as they go. Its dual holds only if alpha is
 * balanced, and tidy, and if there is no L1 term. w-bar is NULL if it and the penalised weights are
 * 0.
 */
Certificate certificate_of(const Solve *s, RowSums rows, const double *w, const double *w_bar);

#endif
