#include "profile.h"

#include "model/start.h"

Profile sample_profile(const Solve *s, Arena *arena, const ProfileTuning *tuning) {
    const Problem *p = s->problem;
    double stride = (double)p->n_rows / tuning->sampled_rows;
    Profile profile = {column_squares(s, count_of(at_most(stride, tuning->most_stride))),
                       .seen = reserve(arena, p->X.n_features, sizeof(double))};
    if (failed(s)) return profile;
    for (int64_t j = 0; j < p->X.n_features; j++) {
        profile.seen[profile.count] = profile.columns[j];
        profile.count += profile.columns[j] > 0;
    }
    for (int64_t k = 0; k < profile.count; k++) profile.total += profile.seen[k];
    return profile;
}

Levelling level_columns(Profile profile, const ProfileTuning *tuning) {
    Levelling levelling = {INFINITY, 1};
    if ((double)profile.count * tuning->heavy_part <= 2) return levelling; /* all may be heavy */
    for (double last = INFINITY; levelling.share < tuning->settled * last;) {
        double level = tuning->heavy_part * levelling.share * profile.total, left = 0;
        for (int64_t k = 0; k < profile.count; k++) left += at_most(profile.seen[k], level);
        last = levelling.share;
        levelling = (Levelling){level, left / profile.total};
    }
    return levelling;
}

double light_share(const Solve *s, const DualTuning *tuning) {
    const ProfileTuning *own = &tuning->proximal.profile;
    Arena arena = empty_arena(s->failure);
    double share = level_columns(sample_profile(s, &arena, own), own).share;
    release(arena);
    return share;
}
