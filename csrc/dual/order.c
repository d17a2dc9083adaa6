#include "order.h"

/* Neighbouring rows share cache lines and pages, so auto visits a few of them together. */
enum { GROUP_ROWS = 32, LEAST_GROUPED_ROWS = 4096 };

/* Rows are dealt in runs that fill cache lines of alpha, unless there are too few for that. */
static int64_t run_length(const Solver *s) {
    if (s->n < 1024 * s->n_workers) return 1;
    return s->settings.method == PASSCODE_AUTO ? 2 * GROUP_ROWS : 16;
}

int64_t largest_deal(const Solver *s) { return s->n / s->n_workers + 2 * run_length(s); }

/* The random partition: of every n_workers neighbouring runs, each worker gets one. */
static void deal_task(Solver *s, Worker *worker, void *with_resting) {
    int64_t run = run_length(s), count = 0;
    Random dealer = random_stream(s->settings.seed + s->n_deals, 0); /* the same in every worker */
    for (int64_t group = 0; group < s->n; group += run * s->n_workers) {
        int64_t turn =
            (random_below(&dealer, (uint32_t)s->n_workers) + worker->rank) % s->n_workers;
        for (int64_t i = group + turn * run; i < smaller(group + (turn + 1) * run, s->n); i++) {
            if (*(bool *)with_resting) s->resting[i] = false;
            worker->rows[count] = (uint32_t)i;
            count += !s->resting[i] & is_movable(s, i);
        }
    }
    worker->n_rows = count;
}

void deal_rows(Solver *s, bool with_resting) {
    on_workers(s, deal_task, &with_resting);
    /* Replicas need about half the epochs if the partition keeps changing. */
    s->n_deals += s->plan.adaptive;
}

static void shuffle_task(Solver *s, Worker *worker, void *unused) {
    (void)unused;
    worker->n_kept = 0;
    if (s->lab && s->lab->order) return;
    bool groups = s->plan.adaptive && worker->n_rows >= LEAST_GROUPED_ROWS && !has_long_rows(s);
    int64_t size = groups ? GROUP_ROWS : 1;
    shuffle(&worker->random, worker->rows, worker->n_rows / size, size);
}

void shuffle_rows(Solver *s) { on_workers(s, shuffle_task, NULL); }

double next_sweep_epochs(const Solver *s) {
    double rows = 0;
    for (int t = 0; t < s->n_workers; t++) rows += (double)s->workers[t].n_rows;
    return rows < s->n_movable ? at_least(rows / s->n_movable, LEAST_EPOCHS) : 1;
}
