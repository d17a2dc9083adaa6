/* Copies of the weights with the least primal so far, and of the alpha with the greatest dual. A
 * Newton step can widen the gap a great deal, so a solve that runs out of budget falls back on
 * them. They are kept apart, because a small gap may come with poor weights, and good ones with a
 * huge gap. */
#ifndef PASSCODE_BEST_H
#define PASSCODE_BEST_H

#include "certificate.h"

typedef struct {
    double *w, *alpha; /* NULL before anything is kept */
    double primal, dual;
    double least_gap; /* of any one certificate */
} Best;

INLINE Best nothing_kept(void) { return (Best){NULL, NULL, INFINITY, -INFINITY, INFINITY}; }

/* Given the certificate of the solver's w and alpha. Says whether its gap is the least so far. */
bool keep_if_better(Solver *s, Best *best, Certificate certificate);

/* Replaces the final w, alpha or both, where the copy is better, and certifies the pair. */
void fall_back_on_best(Solver *s, const Best *best);

#endif
