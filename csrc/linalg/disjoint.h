/* X'DX plus a ridge, factored without the columns of a set in which no two share a row. Their block
 * is diagonal, so they are eliminated for the price of their entries. The rare levels of one-hot
 * fields are such a set, and are most of the columns. */
#ifndef PASSCODE_DISJOINT_H
#define PASSCODE_DISJOINT_H

#include "cholesky.h"

typedef struct {
    Workers *workers;
    Rows X;
    int64_t order;   /* of the columns that are kept, with the bias, which is last */
    int64_t *places; /* each column's among those, or -1 */
    double *lengths; /* of the columns */
    double products; /* about, in eliminating them */
} Disjoint;

/* The columns of a sparse X that are the rarest in each of their rows. It may fail the call. */
Disjoint find_disjoint(Workers *workers, Arena *arena, Rows X);

typedef struct {
    Disjoint columns;
    int64_t *firsts; /* for each eliminated column, one of its rows, or -1; */
    int64_t *nexts;  /* and for each row, another of the same column */
    Square factor;   /* of the Schur complement */
    double *pivots;  /* for each eliminated column */
    double *kept;    /* a vector of the factor's order, */
    int64_t *listed; /* the places in it that are in use, */
    bool *is_listed; /* and the same as flags */
    double *partial; /* as long as a row of X, with the bias */
    const double *D;
} Reduced;

/* It may fail the call. */
Reduced reserve_reduced(Disjoint columns, Arena *arena);

/* The ridge's usual value must be above 0. D must last until the last solve. */
void factor_reduced(Reduced *reduced, const double *D, Ridge ridge);

/* Multiplies x by the inverse, in two passes over X. */
void solve_reduced(const Reduced *reduced, double *x);

#endif
