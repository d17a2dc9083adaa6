#include "safeguard.h"

#include "epoch.h"

/* A serial sweep achieves 1/2. Any positive share keeps the guarantee. */
static const double REQUIRED_SHARE = 0.01;
enum { MOST_SERIAL_SWEEPS = 1024 };

enum { GROWTH };

/* The change in |w|^2 / 2, formed from differences so that it does not cancel. */
static void growth_task(Solver *s, Worker *worker, Range slice, void *unused) {
    (void)unused;
    Weights live = current_answer(s);
    double growth = 0;
    for (int64_t j = slice.begin; j < slice.end; j++) {
        double now = weight_at(WILD, live, j);
        growth += (now - s->w[j]) * (now + s->w[j]);
    }
    worker->sums[GROWTH] += growth / 2;
}

/* Rows that the sweep shrank took no step in it. */
static void undo_task(Solver *s, Worker *worker, void *unused) {
    (void)unused;
    for (int64_t k = 0; k < worker->n_rows; k++) s->alpha[worker->rows[k]] = worker->undo[k];
}

bool keep_or_undo_sweep(Solver *s, double credit, double squared_steps) {
    over_weights(s, growth_task, NULL);
    double fall = credit - take_sum(s, GROWTH);
    if (isfinite(fall) && fall >= REQUIRED_SHARE * squared_steps) {
        collect_weights(s, current_answer(s));
        s->serial_sweeps_next = 0;
        return true;
    }
    on_workers(s, undo_task, NULL);
    publish_weights(s);
    deal_rows(s, true);
    s->serial_sweeps_due = s->serial_sweeps_next + 1;
    s->serial_sweeps_next = smaller(2 * s->serial_sweeps_due, MOST_SERIAL_SWEEPS) - 1;
    s->result->safeguarded++;
    return false;
}

bool serial_sweep_is_due(Solver *s) {
    if (s->serial_sweeps_due == 0) return false;
    s->serial_sweeps_due--;
    return true;
}
