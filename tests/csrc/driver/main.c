/* Drives all of the C code without Python, for the sanitizers and for other processors.
 * The arguments are files for the parsers, whose judges are the fuzzing harnesses. */
#define _POSIX_C_SOURCE 200809L
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "call.h"
#include "example.h"
#include "lab/lab.h"
#include "primal/methods.h"
#include "runtime/platform.h"
#include "spy.h"

int fuzz_rows(const uint8_t *data, size_t size), fuzz_weights(const uint8_t *data, size_t size);

typedef struct {
    const char *name;
    passcode_method method;
    int n_threads;
    Shape shape;
    const char *stage; /* that its trace must have */
} Scenario;

#define SMALL {90, 20, 5, 0.3, .untidy = false}

static const Scenario NAMED[] = {
    {"serial", PASSCODE_SERIAL, 1, SMALL, "serial"},
    {"lock", PASSCODE_LOCK, 3, SMALL, "lock"},
    {"atomic", PASSCODE_ATOMIC, 2, SMALL, "atomic"},
    {"wild", PASSCODE_WILD, 2, SMALL, "wild"},
    {"cocoa", PASSCODE_COCOA, 2, SMALL, "cocoa"},
    {"cocoa+", PASSCODE_COCOA_PLUS, 3, SMALL, "cocoa+"},
    {"asyscd", PASSCODE_ASYSCD, 2, SMALL, "asyscd"},
    {"auto", PASSCODE_AUTO, 2, SMALL, ""},
    {"small Newton", PASSCODE_AUTO, 1, {120, 20, 20, 1e4, .untidy = false}, "newton-cholesky"},
};

/* The least that get their threads from auto, and a slice of the weights each from the others. */
static const Scenario LARGE[] = {
    {"factored Newton",
     PASSCODE_AUTO,
     2,
     {11000, 40, 20, 1000, .untidy = false},
     "newton-cholesky"},
    {"conjugate gradients", PASSCODE_AUTO, 2, {32000, 2000, 8, 600, .untidy = false}, "newton-cg"},
    {"raw column in Newton", PASSCODE_AUTO, 2, {26000, 2000, 8, 1, .raw = true}, "newton-cg"},
    {"raw column in descent", PASSCODE_AUTO, 2, {5100, 20000, 40, 1, .raw = true}, "proximal"},
    {"replicas", PASSCODE_AUTO, 2, {8000, 1100, 40, 0.02, .untidy = false}, "replicas"},
    {"proximal term", PASSCODE_AUTO, 2, {10100, 2000, 20, 8, .untidy = false}, "proximal"},
    {"stripes", PASSCODE_AUTO, 2, {800, 100000, 260, 0.1, .untidy = false}, "stripes"},
    {"Wild with repair",
     PASSCODE_AUTO,
     4,
     {21000, 100000, 20, 0.1, .unbiased = true},
     "descent-wild"},
    {"wide atomic", PASSCODE_ATOMIC, 3, {3500, 1100, 10, 0.1, .untidy = false}, "atomic"},
};

#define SOFTMAX(K) {"softmax", .n_classes = K}
#define CRAMMER_SINGER(K) {"crammer_singer", .n_classes = K}
#define ADDED(name, stage, ...) {name, PASSCODE_AUTO, 2, {__VA_ARGS__}, stage}

/* Those of 90 rows run on one thread. */
static const Scenario ADDITIONS[] = {
    ADDED("softmax", "block-descent", 90, 400, 5, 0.3, .added = SOFTMAX(3)),
    ADDED("softmax by Newton", "newton-cholesky", 90, 10, 5, 1e3, .added = SOFTMAX(3)),
    ADDED("Crammer-Singer", "block-descent", 90, 400, 5, 0.3, .added = CRAMMER_SINGER(4)),
    ADDED("Crammer-Singer by Newton", "newton", 90, 5, 5, 1e4, .added = CRAMMER_SINGER(3)),
    ADDED("one class", "", 90, 20, 5, 1, .added = {"one_class", .nu = 0.3}),
    ADDED("L1", "working-sets", 90, 20, 5, 3, .added = {.l1_ratio = 1}),
    ADDED("positive weights", "working-sets", 90, 20, 5, 3, .added = {.positive = true}),
    ADDED("L1 softmax", "working-sets", 90, 20, 5, 3, .added = {"softmax", 0.5, .n_classes = 3}),
    ADDED("no penalty", "newton-cholesky", 90, 10, 5, INFINITY, .untidy = false),
    ADDED("softmax with no penalty", "newton", 90, 5, 5, INFINITY, .added = SOFTMAX(3)),
    ADDED("softmax in stripes", "block-descent", 800, 3000, 40, 0.3, .added = SOFTMAX(20)),
    ADDED("softmax's whole factor", "newton-cholesky", 3000, 20, 20, 1e4, .added = SOFTMAX(4)),
    ADDED("a factor for each class", "newton-cholesky", 2000, 60, 30, 500, .added = SOFTMAX(20)),
    ADDED("L1 in batches", "working-sets", 5100, 3000, 40, 1, .added = {.l1_ratio = 1}),
    ADDED("L1 by pivots", "working-sets", 10100, 20, 20, 100, .added = {.l1_ratio = 0.5}),
    ADDED("no penalty and no factor", "newton-cg", 10100, 2000, 20, INFINITY, .untidy = false),
};

#define EACH(item, array)                                                                          \
    for (const Scenario *item = array; item < array + sizeof array / sizeof *array; item++)

/* The tolerance of solves that are repeated many times. */
static const double ROUGH = 0.05;

static char running[200];
static int n_passed, n_cpus;

_Noreturn void give_up(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: %s fails in: %s\n", file, line, condition, running);
    _exit(1);
}

static int count_cpus(void) {
    Mask mask = current_mask();
    return list_cpus(&mask, (Cpu[MOST_CPUS]){0});
}

static void on_alarm(int signal) { (void)signal, give_up(__FILE__, __LINE__, "ending in time"); }

__attribute__((format(printf, 1, 2))) static void begin(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(running, sizeof running, format, arguments);
    va_end(arguments);
    spy = (Spy){0};
    n_passed++;
    alarm(120);
}

static passcode_settings settings_for(const Scenario *scenario, double tol) {
    passcode_settings settings = PASSCODE_DEFAULT_SETTINGS;
    settings.method = scenario->method;
    settings.n_threads = scenario->n_threads;
    settings.tol = tol;
    return settings;
}

static passcode_task task_of(const Example *e) {
    const passcode_problem *p = &e->problem;
    return (passcode_task){.size = sizeof(passcode_task),
                           .X = p->X,
                           .y = p->y,
                           .sample_weight = p->sample_weight,
                           .loss = e->added.loss ? e->added.loss : loss_numbered(p->loss)->name,
                           .C = p->C,
                           .epsilon = p->epsilon,
                           .has_bias = p->has_bias && !e->frees_bias,
                           .bias = e->frees_bias ? 0 : p->bias,
                           .fit_intercept = e->frees_bias,
                           .l1_ratio = e->added.l1_ratio,
                           .positive = e->added.positive,
                           .nu = e->added.nu,
                           .n_classes = e->added.n_classes};
}

/* However it ends, no thread is left and the caller has its CPUs back. */
static passcode_error run(Example *e, const passcode_settings *settings, Experiment *lab) {
    passcode_task task = task_of(e);
    e->answer = (passcode_answer){.size = sizeof e->answer, .w = e->w, .alpha = e->alpha};
    passcode_error error = lab ? passcode_experiment(&task, settings, &e->answer, NULL, lab)
                               : passcode_fit(&task, settings, &e->answer);
    CHECK(spy.unjoined == 0 && count_cpus() == n_cpus);
    CHECK(!error == !e->answer.message[0]);
    if (!error && !lab) check_certificate(e);
    return error;
}

static bool took_its_path(const Scenario *scenario, const Example *e) {
    for (int k = 0; k < e->answer.n_stages; k++)
        if (strstr(e->answer.trace[k].method, scenario->stage)) return true;
    return false;
}

static bool takes(const Scenario *scenario, const char *stage) {
    return strcmp(scenario->stage, stage) == 0;
}

/* Real threads may well lose no write, so this spoils half the weights before the first sweep. */
static bool lose_writes(const passcode_event *event) {
    Example *e = event->user;
    if (event->progress && event->progress->epochs == 0)
        for (int64_t j = 0; j < e->problem.X.n_features; j += 2) e->w[j] += 0.05;
    return false;
}

static void check_solves(Example *e, const passcode_settings *settings) {
    CHECK(run(e, settings, NULL) == PASSCODE_OK);
    if (settings->method == PASSCODE_WILD && e->answer.status == PASSCODE_PERTURBED) return;
    if (isinf(e->problem.C) && e->answer.status >= PASSCODE_STATIONARY) return;
    CHECK(e->answer.status == PASSCODE_CONVERGED && e->answer.progress.gap <= settings->tol);
}

static void test_solves(const Scenario *scenario, int loss, int storage) {
    begin("%s, loss %d, storage %d", scenario->name, loss, storage);
    Shape shape = scenario->shape;
    shape.untidy = (loss + storage / 2) % 2 && !takes(scenario, "stripes");
    Example example = make_example(shape, loss, storage);
    passcode_settings settings = settings_for(scenario, 3e-3);
    if (takes(scenario, "descent-wild")) settings.callback = lose_writes, settings.user = &example;
    check_solves(&example, &settings);
    CHECK(took_its_path(scenario, &example));
    CHECK(!takes(scenario, "descent-wild") || example.answer.drift < 1);
    settings.callback = NULL;
    settings.warm_start = true;
    check_solves(&example, &settings);
    free_example(&example);
}

static void test_free_intercept(const Scenario *scenario, int loss) {
    begin("%s, loss %d, with a free intercept", scenario->name, loss);
    Example example = make_example(scenario->shape, loss, 1 + loss % 2);
    give_intercept(&example);
    passcode_settings settings = settings_for(scenario, ROUGH);
    if (scenario->method == PASSCODE_AUTO) {
        check_solves(&example, &settings);
        settings.warm_start = true;
        check_solves(&example, &settings);
        clear(example.weights, scenario->shape.n_rows);
        example.problem.sample_weight = example.weights;
        CHECK(loss > PASSCODE_LOGISTIC || run(&example, &settings, NULL) == PASSCODE_BAD_DATA);
    } else
        CHECK(run(&example, &settings, NULL) == PASSCODE_BAD_SETTINGS);
    free_example(&example);
}

/* Both the certificate's sharp stage and the fall back on the best answer. */
static void test_falling_short(const Scenario *scenario, int storage) {
    begin("%s, storage %d, with no tolerance", scenario->name, storage);
    Example example = make_example(scenario->shape, PASSCODE_SQUARED_HINGE, storage);
    passcode_settings settings = settings_for(scenario, 0);
    CHECK(run(&example, &settings, NULL) == PASSCODE_OK);
    CHECK(scenario->method != PASSCODE_COCOA_PLUS || example.answer.status == PASSCODE_ROUNDING);
    free_example(&example);
}

/* Recording, a fixed order, and simulated threads. */
static void test_lab(const Scenario *scenario, int storage) {
    begin("the lab with %s, storage %d", scenario->name, storage);
    enum { SWEEPS = 3, MOST = SWEEPS * 90 };
    Example example = make_example(scenario->shape, storage % N_LOSSES, storage);
    passcode_settings settings = settings_for(scenario, 0);
    settings.max_epochs = SWEEPS;
    settings.shrinking = settings.safeguard = false;
    uint32_t order[] = {4, 1, 3, 2}, commits[MOST], delays[MOST];
    const passcode_problem *p = &example.problem;
    int64_t numbers[MOST];
    double margins[90];
    Access *accesses = malloc((size_t)(p->X.n_values + p->has_bias * 90) * sizeof *accesses);
    Experiment lab = {.order = order,
                      .order_length = 4,
                      .commits = commits,
                      .delays = delays,
                      .numbers = numbers,
                      .room = MOST,
                      .margins = margins,
                      .accesses = accesses};
    CHECK(run(&example, &settings, &lab) == PASSCODE_OK && lab.n_commits == SWEEPS * 4);
    lab.order = NULL, lab.room = 5;
    CHECK(run(&example, &settings, &lab) == PASSCODE_OK && lab.n_commits == 5);
    free(accesses);
    settings.n_threads = 1;
    bool plays = scenario->method == PASSCODE_ATOMIC || scenario->method == PASSCODE_WILD;
    passcode_error error = run(&example, &settings, &(Experiment){.lock_step = 4});
    CHECK(error == (plays ? PASSCODE_OK : PASSCODE_BAD_SETTINGS));
    free_example(&example);
}

/* Fails the first request for memory or a thread, then the second, until there are no more. */
static void test_refusals(const Scenario *scenario, int loss) {
    Example example = make_example(scenario->shape, loss, 0);
    passcode_settings settings = settings_for(scenario, ROUGH);
    int n = 0;
    do {
        begin("%s, loss %d, with request %d refused", scenario->name, loss, ++n);
        spy.refused = n;
        passcode_error error = run(&example, &settings, NULL);
        CHECK(error == (spy.requests < n ? PASSCODE_OK
                        : spy.no_thread  ? PASSCODE_NO_THREAD
                                         : PASSCODE_NO_MEMORY));
    } while (spy.requests >= n);
    CHECK(n > 5 && took_its_path(scenario, &example));
    free_example(&example);
}

typedef struct {
    int left; /* calls until it says stop */
    bool at_certificate;
} Countdown;

static bool count_down(const passcode_event *event) {
    Countdown *countdown = event->user;
    CHECK(count_cpus() == n_cpus);
    if (--countdown->left == 0) countdown->at_certificate = event->progress;
    return countdown->left == 0;
}

/* The callback says stop once, ever later: at every one of its calls, if `growth` is 1. */
static void test_interrupts(const Scenario *scenario, int loss, double growth) {
    Example example = make_example(scenario->shape, loss, 0);
    passcode_settings settings = settings_for(scenario, ROUGH);
    settings.callback = count_down;
    for (int call = 1, left = 0; left <= 0; call = (int)(growth * call) + 1) {
        begin("%s, loss %d, stopped at call %d", scenario->name, loss, call);
        Countdown countdown = {call, false};
        settings.user = &countdown;
        spy.hasty = true;
        passcode_error error = run(&example, &settings, NULL);
        left = countdown.left;
        CHECK(left >= 0 && (left == 0 || call > 3));
        CHECK(error == (left || countdown.at_certificate ? PASSCODE_OK : PASSCODE_INTERRUPTED));
    }
    free_example(&example);
}

/* Copies of a problem in one call: cold, warm, and with each request for memory refused in turn. */
static void test_group(Shape shape, int count, int loss, int storage, const char *stage) {
    begin("a group of %d, loss %d, storage %d", count, loss, storage);
    Example examples[SWEPT_COLUMNS];
    passcode_task tasks[SWEPT_COLUMNS];
    passcode_answer answers[SWEPT_COLUMNS];
    passcode_settings settings = settings_for(&(Scenario){.n_threads = 2}, 1e-3);
    for (int k = 0; k < count; k++) {
        Example *e = examples + k;
        *e = make_example(shape, loss, storage);
        e->problem.C *= 1 + k;
        e->problem.sample_weight = examples->problem.sample_weight;
        if (storage % 3 == 0) give_intercept(e);
        tasks[k] = task_of(e);
        tasks[k].X = examples->problem.X;
        answers[k] = (passcode_answer){.size = sizeof *answers, .w = e->w, .alpha = e->alpha};
    }
    for (int warm = 0; warm < 2; warm++, settings.tol /= 10) {
        settings.warm_start = warm;
        CHECK(passcode_fit_columns(tasks, &settings, answers, NULL, &count) == PASSCODE_OK);
        CHECK(warm || strcmp(answers->trace->method, stage) == 0);
        for (int k = 0; k < count; k++) {
            examples[k].answer = answers[k];
            CHECK(answers[k].status == PASSCODE_CONVERGED);
            check_certificate(examples + k);
        }
    }
    settings.warm_start = false;
    for (int n = 1; storage == 0 && spy.requests >= spy.refused; n++) {
        spy = (Spy){.refused = n};
        passcode_error error = passcode_fit_columns(tasks, &settings, answers, NULL, &count);
        CHECK(spy.unjoined == 0 && (error == PASSCODE_OK) == (spy.requests < n));
    }
    for (int k = 0; k < count; k++) free_example(examples + k);
}

static void test_groups(int storage) {
    Shape small = {90, 20, 5, 0.1, .untidy = storage % 2},
          large = {11000, 40, 20, 1, .untidy = false};
    for (int loss = 0; loss < N_LOSSES; loss++)
        test_group(small, SWEPT_COLUMNS - storage % 3, loss, storage,
                   loss == PASSCODE_SQUARED_ERROR ? "shared-cholesky" : "shared-descent");
    if (storage == 3) test_group(large, 2, PASSCODE_SQUARED_ERROR, storage, "shared-cholesky");
    Shape wide = {40, 200, 100, 1, .untidy = false};
    if (storage >= 8) test_group(wide, 2, PASSCODE_SQUARED_ERROR, storage, "shared-cholesky");
}

static void rescue(const Call *call, void *unused) {
    (void)unused;
    judge(&call->solve, call->cold, 1);
    solve_by_interior_point(&call->solve, &call->tuning.primal);
    settle_answer(&call->solve);
}

/* Called directly, since auto needs it only on data that is worse than the examples. */
static void test_rescue(Shape shape, int loss, int storage) {
    begin("interior point on %d rows, loss %d, storage %d", shape.n_rows, loss, storage);
    shape.untidy = storage % 4 == 1;
    Example e = make_example(shape, loss, storage);
    if (storage % 3 == 0) give_intercept(&e);
    passcode_task task = task_of(&e);
    passcode_settings settings = settings_for(LARGE, 1e-5);
    e.answer = (passcode_answer){.size = sizeof e.answer, .w = e.w, .alpha = e.alpha};
    CHECK(run_call(&task, &settings, &e.answer, NULL, (Driver){rescue, NULL}) == PASSCODE_OK);
    CHECK(e.answer.status == PASSCODE_CONVERGED && spy.unjoined == 0);
    check_certificate(&e);
    free_example(&e);
}

static void test_rescues(int storage) {
    for (int loss = 0; loss < N_LOSSES; loss++) {
        test_rescue((Shape){90, 20, 5, 100, .untidy = false}, loss, storage);
        test_rescue((Shape){60, 200, 10, 100, .untidy = false}, loss, storage);
    }
    test_rescue((Shape){900, 700, 3, 100, .untidy = false}, storage % N_LOSSES, storage);
    if (storage % 9) return;
    test_rescue((Shape){11000, 40, 20, 10, .untidy = false}, PASSCODE_HINGE, storage);
    test_rescue((Shape){200, 4000, 1200, 10, .untidy = false}, PASSCODE_HINGE, storage);
}

/* Each start of the file, so that every word is also met cut short. */
static void test_parsers(const char *path) {
    begin("the parsers on %s", path);
    uint8_t text[4096];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(text, 1, sizeof text, file);
    CHECK(size > 0 && feof(file) && fclose(file) == 0);
    for (; size > 0; size--) {
        uint8_t *start = memcpy(malloc(size), text, size);
        fuzz_rows(start, size), fuzz_weights(start, size);
        free(start);
    }
}

int main(int argc, char **argv) {
    signal(SIGALRM, on_alarm);
    n_cpus = count_cpus();
    for (int k = 1; k < argc; k++) test_parsers(argv[k]);
    EACH(scenario, NAMED) {
        for (int storage = 0; storage < N_STORAGES; storage++) {
            for (int loss = 0; loss < N_LOSSES; loss++) test_solves(scenario, loss, storage);
            if (scenario->method != PASSCODE_AUTO) test_lab(scenario, storage);
        }
        for (int loss = 0; loss < N_LOSSES; loss++) test_free_intercept(scenario, loss);
        test_falling_short(scenario, (int)scenario->method);
        for (int loss = PASSCODE_HINGE; loss <= PASSCODE_SQUARED_HINGE; loss++) {
            test_refusals(scenario, loss);
            test_interrupts(scenario, loss, 1);
        }
    }
    for (int storage = 0; storage < N_STORAGES; storage++)
        test_groups(storage), test_rescues(storage);
    EACH(scenario, LARGE) {
        test_solves(scenario, PASSCODE_SQUARED_HINGE, 0);
        test_solves(scenario,
                    takes(scenario, "newton-cholesky") ? PASSCODE_HINGE : PASSCODE_SQUARED_ERROR,
                    7);
        test_free_intercept(scenario, PASSCODE_SQUARED_HINGE);
        test_refusals(scenario, PASSCODE_SQUARED_HINGE);
        test_interrupts(scenario, PASSCODE_SQUARED_HINGE, 3);
    }
    EACH(scenario, ADDITIONS) {
        bool is_small = scenario->shape.n_rows < 100;
        int stride = is_small ? 1 : scenario->shape.n_features < 50 ? 9 : 7; /* 9 is dense */
        for (int storage = 0; storage < N_STORAGES; storage += stride)
            test_solves(scenario, storage % 3 ? PASSCODE_LOGISTIC : PASSCODE_SQUARED_HINGE,
                        storage);
        if (is_small) test_refusals(scenario, PASSCODE_SQUARED_HINGE);
        test_interrupts(scenario, PASSCODE_SQUARED_HINGE, is_small ? 1.2 : 8);
    }
    printf("%d passed, 0 failed\n", n_passed);
}
