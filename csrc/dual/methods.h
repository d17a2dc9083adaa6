/* Dual coordinate descent, as the layers above it see it. */
#ifndef PASSCODE_DUAL_METHODS_H
#define PASSCODE_DUAL_METHODS_H

#include "model/monitor.h"
#include "tuning.h"

typedef struct Descent Descent;

/* Sees each update, on its own thread: before it reads the weights, and after it has written. What
 * the first call returns is passed to the last. The paper's methods also call `read` in between,
 * and log their accesses. */
typedef struct {
    int64_t (*reading)(void *context);
    void (*read)(void *context, uint32_t row, double margin);
    void (*written)(void *context, uint32_t row, int64_t ticket);
    void *context;
    Access *accesses; /* for logged_row */
} Probe;

typedef struct {
    const DualTuning *tuning;
    bool shrinking;
    bool safeguard;     /* for Atomic */
    const Probe *probe; /* or NULL */
} DescentOptions;

/* Each of these starts from the iterate, and returns NULL after failing the solve. */

/* Any method but auto. */
Descent *start_named(const Solve *s, passcode_method method, DescentOptions options);

/* How accelerated descent shares w. */
typedef enum { ONE_THREAD, REPLICAS, STRIPES, RACING } Scheme;
bool suits_replicas(const Solve *s, const DualTuning *tuning);
bool suits_stripes(const Solve *s, const DualTuning *tuning);

/* Of the rows' squared norms, what is left without the excess of a few heavy columns. */
double light_share(const Solve *s, const DualTuning *tuning);

typedef struct {
    Scheme scheme;
    bool bold;            /* it may take a proximal term and momentum, where they pay */
    const double *centre; /* weights near the answer, for the proximal term; or NULL */
} Acceleration;

/* See dual/accelerated.c. w must be w-bar. */
Descent *start_accelerated(const Solve *s, Acceleration plan, DescentOptions options);

/* For a loss of K classes. w must be w-bar, and alpha balanced. */
Descent *start_blocks(const Solve *s, DescentOptions options);

/* Turns accelerated descent from REPLICAS to ONE_THREAD, keeping all that it has learnt. */
void stop_merging(Descent *descent);

/* One pass over the active rows. */
void sweep_once(Descent *descent);

/* Sweeps until a certificate is likely to pass or is overdue, and returns it unjudged. */
Certificate advance(Descent *descent);

/* Whether that stretch made things worse, in a way that the method cannot mend. */
bool is_astray(const Descent *descent);

/* Certifies it as it stands. w-bar may be NULL. */
Certificate certify_descent(Descent *descent, const double *w_bar);

/* Has the monitor judge its latest certificate, and readies it for further sweeps. */
void conclude(Descent *descent, Certificate certificate);

/* Leaves its answer in the iterate, and releases its memory. It accepts NULL. */
void stop_descent(Descent *descent);

#endif
