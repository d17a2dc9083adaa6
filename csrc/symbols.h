/* Gives a prefix to each function that one file of the engine lends to another. Hidden visibility
 * does nothing in a static build, where a program's own `dot` or `fail` would clash with ours.
 * tests/csrc/test_structure.py names any that is missing here. */
#ifndef PASSCODE_SYMBOLS_H
#define PASSCODE_SYMBOLS_H

#define PRAGMA(words) _Pragma(#words)
#define OURS(name) PRAGMA(redefine_extname name passcode__##name)

/* clang-format off */
/* runtime */
OURS(allocate_aligned) OURS(available_bytes) OURS(block_rows) OURS(clock_seconds)
OURS(count_workers) OURS(current_cpu) OURS(current_mask) OURS(extent_of) OURS(fail)
OURS(find_core_and_socket) OURS(fresh_stream) OURS(halted) OURS(list_cpus) OURS(mask_of) OURS(meet)
OURS(next_block) OURS(on_threads) OURS(on_workers) OURS(over_rows) OURS(over_sample)
OURS(over_slices) OURS(over_weights) OURS(pin_leader) OURS(refuse_row) OURS(release) OURS(reserve)
OURS(set_mask) OURS(stack_bytes) OURS(start_workers) OURS(stop_workers) OURS(team_barrier)
OURS(team_pin_leader) OURS(team_run) OURS(team_start) OURS(team_stop) OURS(total_sums)
OURS(worker_at) OURS(works_alone)
/* linalg */
OURS(add_normal_diagonal) OURS(add_normal_product) OURS(add_others_scratch) OURS(add_outer_products)
OURS(add_rows) OURS(add_spare_row) OURS(add_stripe) OURS(add_to_panel) OURS(add_up_squares)
OURS(best_vector_code) OURS(check_rows) OURS(cholesky) OURS(choose_heavy) OURS(clear_square)
OURS(combine) OURS(copy_columns) OURS(divide_heavy) OURS(dot) OURS(dot_of_first) OURS(factor_heavy)
OURS(factor_normal) OURS(factor_reduced) OURS(find_disjoint) OURS(flush_square) OURS(form_gram)
OURS(gram_bytes) OURS(minimise_by_pivots) OURS(multiply_panel) OURS(multiply_rows)
OURS(multiply_stripe) OURS(next_search) OURS(pitch_for) OURS(reserve_cg) OURS(reserve_normal)
OURS(reserve_reduced) OURS(restart_cg) OURS(rows_of_part) OURS(select_rows) OURS(set_vector)
OURS(set_weights) OURS(solve_each_with_factor) OURS(solve_reduced) OURS(square_at)
OURS(square_bytes) OURS(start_transposer) OURS(step_cg) OURS(sum_over_features) OURS(sum_over_rows)
OURS(sum_short_vectors) OURS(sum_vectors) OURS(view_of)
/* model */
OURS(accept_alpha) OURS(add_class_sums) OURS(add_implied_weights) OURS(add_row_sizes)
OURS(add_row_sums) OURS(amend) OURS(any_loss_named) OURS(balance_alpha) OURS(balance_classes)
OURS(centre_intercepts) OURS(certificate_of) OURS(certify) OURS(certify_balanced) OURS(check_data)
OURS(choose_bias) OURS(class_curvatures) OURS(class_loss_named) OURS(class_losses) OURS(class_slack)
OURS(clear_alpha) OURS(clear_weights) OURS(column_squares) OURS(count_safeguard) OURS(deadline_of)
OURS(depths_of) OURS(describe_listed_rows) OURS(describe_rows) OURS(digits_wanted) OURS(end_as)
OURS(end_stage) OURS(epochs_to_go) OURS(excess_of_costs) OURS(fill_alpha) OURS(find_curvatures)
OURS(find_margins) OURS(find_margins_and_weights) OURS(gap_between) OURS(guess_intercept)
OURS(has_faint_penalty) OURS(has_stalled) OURS(imply_weights) OURS(is_all_but_fitted) OURS(judge)
OURS(judge_step) OURS(keep_if_better) OURS(lookout_of) OURS(loss_named) OURS(loss_numbered)
OURS(loss_size) OURS(mark_slack) OURS(measure_classes) OURS(measure_one_class) OURS(new_monitor)
OURS(out_of_budget) OURS(polish) OURS(pose_problem) OURS(recall_alpha) OURS(recall_w)
OURS(release_data) OURS(renew_patience) OURS(repair_alpha) OURS(report_uncertified) OURS(respond)
OURS(restore_best_alpha) OURS(rough_bounds) OURS(scale_alpha) OURS(scale_intercepts)
OURS(settle_answer) OURS(sharp_bounds) OURS(small_decrement) OURS(spend_epochs) OURS(start_cold)
OURS(start_from_alpha) OURS(start_warm) OURS(step_classes) OURS(sum_implied_weights)
OURS(take_census) OURS(tidy_duals) OURS(total_loss) OURS(try_without_penalty) OURS(w_bar_error)
OURS(watch_workers) OURS(without_penalty)
/* dual */
OURS(add_missing_part) OURS(advance) OURS(assign_rows) OURS(begin_sweep) OURS(can_sweep)
OURS(centre_on) OURS(centred_norm) OURS(certificate_is_due) OURS(certify_descent)
OURS(complete_margins) OURS(complete_weights) OURS(conclude) OURS(conclude_descent)
OURS(consider_momentum) OURS(count_rounds) OURS(cut_stripes) OURS(deal_rows) OURS(descend)
OURS(end_push) OURS(end_sweep) OURS(find_raw_columns) OURS(fix_order) OURS(follow_repair)
OURS(hold_free_intercept) OURS(is_astray) OURS(keep_or_undo_sweep) OURS(leave_answer)
OURS(level_columns) OURS(light_share) OURS(lock_row) OURS(measure_lag) OURS(move_intercepts)
OURS(new_descent) OURS(new_forecast) OURS(new_locks) OURS(new_safeguard) OURS(next_sweep_epochs)
OURS(no_proximal) OURS(note_change) OURS(owes_serial_sweep) OURS(plain_order) OURS(push_duals)
OURS(push_on) OURS(ready_push) OURS(recentre) OURS(relax_proximal) OURS(repair_if_lagging)
OURS(restore_all_rows) OURS(sample_profile) OURS(shrinking_visitor) OURS(start_accelerated)
OURS(start_active_set) OURS(start_asyscd) OURS(start_blocks) OURS(start_centring) OURS(start_cocoa)
OURS(start_named) OURS(start_paper) OURS(start_proximal) OURS(started) OURS(step_raw_columns)
OURS(stop_descent) OURS(stop_merging) OURS(suits_replicas) OURS(suits_stripes) OURS(sweep_once)
OURS(tighten_shrinking) OURS(unlock_features) OURS(update_in_turns) OURS(update_owned)
OURS(update_replicas) OURS(update_side_by_side) OURS(update_span) OURS(update_stripes)
OURS(update_wild)
/* primal */
OURS(add_class_derivatives) OURS(add_class_hessian) OURS(apply_hessian) OURS(barrier_bytes)
OURS(choose_members) OURS(class_work_length) OURS(complementarity) OURS(compute_margins)
OURS(count_builders) OURS(divide_by_class_factor) OURS(divide_by_factor) OURS(evaluate)
OURS(evaluate_classes) OURS(factor_cost) OURS(factors_whole) OURS(first_factor_rows)
OURS(heaviest_columns) OURS(interior_cost) OURS(is_narrow) OURS(least_tiled_length)
OURS(lengthen_batches) OURS(linearise) OURS(locate) OURS(loss_derivatives) OURS(measure_step)
OURS(move_pieces) OURS(move_to) OURS(new_newton) OURS(newton_cost) OURS(normal_cost)
OURS(pivot_model) OURS(pivoting_cost) OURS(quasi_newton_direction) OURS(reduced_cost)
OURS(refresh_class_factor) OURS(refresh_factor) OURS(repaired_drift) OURS(reserve_class_factor)
OURS(reserve_factor) OURS(select_curvatures) OURS(select_curved_rows) OURS(select_mean_curvatures)
OURS(settle_step) OURS(solve_by_interior_point) OURS(solve_by_newton) OURS(solve_by_working_sets)
OURS(solve_without_penalty) OURS(spread_diagonal) OURS(start_barrier) OURS(start_batches)
OURS(start_quasi_newton) OURS(start_sweeper) OURS(start_truncated_newton) OURS(sweep_class)
OURS(sweep_model) OURS(take_steps_of_set) OURS(truncated_newton_direction) OURS(try_whole_step)
/* columns */
OURS(certify_group) OURS(certify_products) OURS(close_group) OURS(descend_together)
OURS(find_products) OURS(judge_group) OURS(multiply_group) OURS(open_group) OURS(solve_by_factor)
OURS(start_group_cold) OURS(start_group_warm) OURS(sum_group)
/* auto */
OURS(choose_group) OURS(choose_threads) OURS(constant_numbered) OURS(expected_epochs)
OURS(solve_automatically) OURS(solve_locally) OURS(solve_together) OURS(tuning_from)
/* lab */
OURS(start_lock_step)
/* text */
OURS(decimal_round) OURS(decimal_write)
/* the top level */
OURS(accept_matrix) OURS(accept_method) OURS(accept_settings) OURS(accept_task) OURS(is_answer)
OURS(run_calls)
/* clang-format on */

#endif
