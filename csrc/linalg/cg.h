/* Conjugate gradients on (ridge + H) x = -g, scaled by the diagonal. The caller multiplies by H,
 * and decides when to stop. */
#ifndef PASSCODE_CG_H
#define PASSCODE_CG_H

#include "heavy.h"

enum { CG_VECTORS = 3 };

typedef struct {
    Workers *workers;
    double *x, *scales, *residual, *search;
    Ridge ridge;
    Range last;
    const Heavy *heavy; /* if there is one, its factor stands in for that part of the diagonal */
    double size;        /* the residual's scaled squared norm */
} Cg;

/* The ridge's last value is for this many entries. */
Cg reserve_cg(Workers *workers, Arena *arena, double *x, Ridge ridge, int64_t n_last);

/* Starts from x = 0, given H's diagonal. */
void restart_cg(Cg *cg, const double *diagonal, const double *g);

/* The vector to multiply by H next. */
const double *next_search(Cg *cg);

/* Takes a step, given that product, which it overwrites. Returns twice the fall in the quadratic;
 * if that is not above 0, x stays as it was. */
double step_cg(Cg *cg, double *product);

#endif
