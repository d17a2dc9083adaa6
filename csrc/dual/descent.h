/* What every coordinate method is made of. Its own state is a struct that begins with a Descent. */
#ifndef PASSCODE_DESCENT_H
#define PASSCODE_DESCENT_H

#include "active.h"
#include "methods.h"

/* Behind the functions of methods.h that have these names. */
typedef struct {
    void (*sweep)(Descent *);
    Certificate (*advance)(Descent *);
    void (*conclude)(Descent *, Certificate);
} DescentCode;

struct Descent {
    const Solve *solve;
    const DescentCode *code;
    const char *name; /* for the trace */
    DescentOptions options;
    Arena arena;
    ActiveSet active;
    const double *answer; /* the weights that it would return now, or NULL for w-bar */
    bool astray;
};

/* A method's state of this size, all zero but for its Descent; or NULL after failing the solve. */
void *new_descent(const Solve *s, size_t size, const DescentCode *code, const char *name,
                  Order order, DescentOptions options);

/* Ends a method's start: returns it, or stops it if the solve has failed. */
Descent *started(Descent *descent);

/* The usual `advance` and `conclude`. */
Certificate descend(Descent *descent);
void conclude_descent(Descent *descent, Certificate certificate);

INLINE bool is_setback(passcode_progress before, Certificate c) {
    return !(c.dual >= before.dual) && !(apparent_gap(c) < before.gap);
}

/* Brings the iterate's w up to date. */
void leave_answer(const Descent *descent);

/* The methods behind start_named. */
Descent *start_paper(const Solve *s, passcode_method method, DescentOptions options);
Descent *start_cocoa(const Solve *s, passcode_method method, DescentOptions options);
Descent *start_asyscd(const Solve *s, DescentOptions options);

#endif
