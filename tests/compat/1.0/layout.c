/* The offsets, sizes and constants that binaries of release 1.0 have compiled in, on 64-bit Linux.
 */
#include <poisson_bench.h>
#include <poisson_strategy.h>
#include <poisson_verify.h>

#define KEEP(fact) _Static_assert(sizeof(void *) != 8 || (fact), #fact)
#define MEMBER(type, member, offset, size)                                                         \
    KEEP(offsetof(type, member) == (offset) && sizeof(__typeof__(((type *)0)->member)) == (size))

MEMBER(poisson_array, data, 0, 8);
MEMBER(poisson_array, size, 8, 24);
MEMBER(poisson_array, stride, 32, 24);
MEMBER(poisson_array, precision, 56, 4);
MEMBER(poisson_array, memory, 60, 4);
KEEP(sizeof(poisson_array) == 64);

MEMBER(poisson_grid, dimensions, 0, 4);
MEMBER(poisson_grid, size, 8, 24);
MEMBER(poisson_grid, origin, 32, 24);
MEMBER(poisson_grid, spacing, 56, 24);
MEMBER(poisson_grid, part_start, 80, 24);
MEMBER(poisson_grid, part_size, 104, 24);
MEMBER(poisson_grid, precision, 128, 4);

MEMBER(poisson_report, status, 0, 4);
MEMBER(poisson_report, explanation, 8, 8);
MEMBER(poisson_report, iterations, 16, 8);
MEMBER(poisson_report, norm, 24, 8);
MEMBER(poisson_report, residual, 32, 8);
MEMBER(poisson_report, tolerance, 40, 8);
MEMBER(poisson_report, norm_name, 48, 8);
MEMBER(poisson_report, method, 56, 8);
MEMBER(poisson_report, scheme, 64, 8);
MEMBER(poisson_report, time, 72, 8);
MEMBER(poisson_report, time_step, 80, 8);
MEMBER(poisson_report, inner_iterations, 88, 8);
MEMBER(poisson_report, removed_mean, 96, 8);
MEMBER(poisson_report, precision, 104, 4);
MEMBER(poisson_report, dimensions, 108, 4);
MEMBER(poisson_report, size, 112, 24);
MEMBER(poisson_report, ranks, 136, 4);
MEMBER(poisson_report, strategy, 144, 8);
MEMBER(poisson_report, backend, 152, 4);
MEMBER(poisson_report, device, 160, 8);
MEMBER(poisson_report, device_index, 168, 4);
MEMBER(poisson_report, block, 172, 12);
MEMBER(poisson_report, depth, 184, 4);
MEMBER(poisson_report, threads, 188, 4);
MEMBER(poisson_report, seconds_setup, 192, 8);
MEMBER(poisson_report, seconds_solve, 200, 8);
MEMBER(poisson_report, seconds_output, 208, 8);
MEMBER(poisson_report, glups, 216, 8);
MEMBER(poisson_report, gigabytes_per_second, 224, 8);
MEMBER(poisson_report, memory, 232, 8);

MEMBER(poisson_diagnostics, error_max, 0, 8);
MEMBER(poisson_diagnostics, error_l2, 8, 8);
MEMBER(poisson_diagnostics, source, 16, 8);
MEMBER(poisson_diagnostics, reaction, 24, 8);
MEMBER(poisson_diagnostics, imbalance, 32, 8);
MEMBER(poisson_diagnostics, inflow_count, 40, 4);
MEMBER(poisson_diagnostics, inflow_names, 48, 8);
MEMBER(poisson_diagnostics, inflows, 56, 8);
MEMBER(poisson_diagnostics, probe_count, 64, 4);
MEMBER(poisson_diagnostics, probes, 72, 8);
MEMBER(poisson_diagnostics, probe_points, 80, 8);

MEMBER(poisson_progress, iterations, 0, 8);
MEMBER(poisson_progress, limit, 8, 8);
MEMBER(poisson_progress, norm, 16, 8);
MEMBER(poisson_progress, tolerance, 24, 8);
MEMBER(poisson_progress, time, 32, 8);
MEMBER(poisson_progress, seconds, 40, 8);
MEMBER(poisson_progress, glups, 48, 8);
MEMBER(poisson_progress, seconds_left, 56, 8);

MEMBER(poisson_plan, settings, 0, 8);
MEMBER(poisson_plan, memory_needed, 8, 8);
MEMBER(poisson_plan, memory_available, 16, 8);
MEMBER(poisson_plan, backend, 24, 4);
MEMBER(poisson_plan, device, 32, 8);
MEMBER(poisson_plan, strategy, 40, 8);
MEMBER(poisson_plan, block, 48, 12);
MEMBER(poisson_plan, depth, 60, 4);
MEMBER(poisson_plan, stable_step, 64, 8);
MEMBER(poisson_plan, time_step, 72, 8);
MEMBER(poisson_plan, time_steps, 80, 8);
MEMBER(poisson_plan, advice, 88, 8);

MEMBER(poisson_strategy_info, name, 0, 8);
MEMBER(poisson_strategy_info, summary, 8, 8);
MEMBER(poisson_strategy_info, backend, 16, 4);
MEMBER(poisson_strategy_info, uses_block, 20, 4);
MEMBER(poisson_strategy_info, uses_depth, 24, 4);
MEMBER(poisson_strategy_info, unavailable, 32, 8);

MEMBER(poisson_box, lo, 0, 12);
MEMBER(poisson_box, hi, 12, 12);

MEMBER(poisson_layout, dimensions, 0, 4);
MEMBER(poisson_layout, size, 4, 12);
MEMBER(poisson_layout, halo, 16, 12);
MEMBER(poisson_layout, first, 28, 12);
MEMBER(poisson_layout, last, 40, 12);
MEMBER(poisson_layout, stride, 56, 24);

MEMBER(poisson_row_f64, along_x, 0, 8);
MEMBER(poisson_row_f64, ratio_y, 8, 8);
MEMBER(poisson_row_f64, ratio_z, 16, 8);
MEMBER(poisson_row_f64, centre, 24, 8);
MEMBER(poisson_row_f64, step, 32, 8);
MEMBER(poisson_row_f64, to_residual, 40, 8);

MEMBER(poisson_row_f32, along_x, 0, 4);
MEMBER(poisson_row_f32, ratio_y, 4, 4);
MEMBER(poisson_row_f32, ratio_z, 8, 4);
MEMBER(poisson_row_f32, centre, 12, 4);
MEMBER(poisson_row_f32, step, 16, 4);
MEMBER(poisson_row_f32, to_residual, 20, 4);

MEMBER(poisson_stencil, layout, 0, 80);
MEMBER(poisson_stencil, precision, 80, 4);
MEMBER(poisson_stencil, form, 84, 4);
MEMBER(poisson_stencil, rows_differ, 88, 1);
MEMBER(poisson_stencil, step, 96, 8);
MEMBER(poisson_stencil, face, 104, 24);
MEMBER(poisson_stencil, shift, 128, 8);
MEMBER(poisson_stencil, rows, 136, 1296);

MEMBER(poisson_pass, size, 0, 8);
MEMBER(poisson_pass, stencil, 8, 1432);
MEMBER(poisson_pass, box, 1440, 24);
MEMBER(poisson_pass, in, 1464, 8);
MEMBER(poisson_pass, out, 1472, 8);
MEMBER(poisson_pass, source, 1480, 8);
MEMBER(poisson_pass, source_inside, 1488, 1);
MEMBER(poisson_pass, sweeps, 1492, 4);
MEMBER(poisson_pass, weights, 1496, 256);
MEMBER(poisson_pass, measure, 1752, 4);
MEMBER(poisson_pass, partials, 1760, 8);
MEMBER(poisson_pass, stop, 1768, 8);
MEMBER(poisson_pass, block, 1776, 12);
MEMBER(poisson_pass, threads, 1788, 4);
MEMBER(poisson_pass, stream, 1792, 8);

MEMBER(poisson_transfer, layout, 0, 80);
MEMBER(poisson_transfer, halved, 80, 3);
MEMBER(poisson_transfer, low, 88, 24);
MEMBER(poisson_transfer, high, 112, 24);
MEMBER(poisson_transfer, values, 136, 8);

MEMBER(poisson_device, backend, 0, 4);
MEMBER(poisson_device, index, 4, 4);
MEMBER(poisson_device, processors, 8, 4);
MEMBER(poisson_device, capability, 12, 4);
MEMBER(poisson_device, max_threads, 16, 4);
MEMBER(poisson_device, max_block, 20, 12);
MEMBER(poisson_device, shared_per_block, 32, 8);
MEMBER(poisson_device, shared_per_processor, 40, 8);
MEMBER(poisson_device, cache, 48, 8);
MEMBER(poisson_device, memory, 56, 8);
MEMBER(poisson_device, name, 64, 128);

MEMBER(poisson_request, size, 0, 8);
MEMBER(poisson_request, device, 8, 192);
MEMBER(poisson_request, precision, 200, 4);
MEMBER(poisson_request, form, 204, 4);
MEMBER(poisson_request, dimensions, 208, 4);
MEMBER(poisson_request, points, 212, 12);
MEMBER(poisson_request, block, 224, 12);
MEMBER(poisson_request, depth, 236, 4);
MEMBER(poisson_request, max_sweeps, 240, 4);

MEMBER(poisson_offer, block, 0, 12);
MEMBER(poisson_offer, depth, 12, 4);
MEMBER(poisson_offer, partials, 16, 8);
MEMBER(poisson_offer, reason, 24, 256);

MEMBER(poisson_strategy, size, 0, 8);
MEMBER(poisson_strategy, name, 8, 8);
MEMBER(poisson_strategy, summary, 16, 8);
MEMBER(poisson_strategy, backend, 24, 4);
MEMBER(poisson_strategy, options, 28, 4);
MEMBER(poisson_strategy, query, 32, 8);
MEMBER(poisson_strategy, create, 40, 8);
MEMBER(poisson_strategy, destroy, 48, 8);
MEMBER(poisson_strategy, relax, 56, 8);
MEMBER(poisson_strategy, fuses_transfers, 64, 8);
MEMBER(poisson_strategy, descend, 72, 8);
MEMBER(poisson_strategy, ascend, 80, 8);

MEMBER(poisson_plugin, abi, 0, 4);
MEMBER(poisson_plugin, strategies, 8, 8);

MEMBER(poisson_tally, passed, 0, 4);
MEMBER(poisson_tally, failed, 4, 4);
MEMBER(poisson_tally, declined, 8, 4);

MEMBER(poisson_verdict, strategy, 0, 8);
MEMBER(poisson_verdict, backend, 8, 4);
MEMBER(poisson_verdict, device, 16, 8);
MEMBER(poisson_verdict, unavailable, 24, 8);
MEMBER(poisson_verdict, passes, 32, 12);
MEMBER(poisson_verdict, answers, 44, 12);
MEMBER(poisson_verdict, failure, 56, 8);

MEMBER(poisson_bench_options, size, 0, 8);
MEMBER(poisson_bench_options, cases, 8, 4);
MEMBER(poisson_bench_options, precisions, 12, 4);
MEMBER(poisson_bench_options, grids, 16, 8);
MEMBER(poisson_bench_options, grid_count, 24, 4);
MEMBER(poisson_bench_options, strategies, 32, 8);
MEMBER(poisson_bench_options, strategy_count, 40, 4);
MEMBER(poisson_bench_options, blocks, 48, 8);
MEMBER(poisson_bench_options, block_count, 56, 4);
MEMBER(poisson_bench_options, depths, 64, 8);
MEMBER(poisson_bench_options, depth_count, 72, 4);
MEMBER(poisson_bench_options, repeats, 76, 4);
MEMBER(poisson_bench_options, seconds, 80, 8);
MEMBER(poisson_bench_options, chart, 88, 8);

MEMBER(poisson_timing, kind, 0, 4);
MEMBER(poisson_timing, name, 8, 8);
MEMBER(poisson_timing, backend, 16, 4);
MEMBER(poisson_timing, device, 24, 8);
MEMBER(poisson_timing, threads, 32, 4);
MEMBER(poisson_timing, precision, 36, 4);
MEMBER(poisson_timing, dimensions, 40, 4);
MEMBER(poisson_timing, size, 48, 24);
MEMBER(poisson_timing, strategy, 72, 8);
MEMBER(poisson_timing, block, 80, 12);
MEMBER(poisson_timing, depth, 92, 4);
MEMBER(poisson_timing, is_auto, 96, 4);
MEMBER(poisson_timing, kernel, 104, 8);
MEMBER(poisson_timing, skipped, 112, 8);
MEMBER(poisson_timing, failure, 120, 8);
MEMBER(poisson_timing, cycles, 128, 8);
MEMBER(poisson_timing, residual, 136, 8);
MEMBER(poisson_timing, seconds, 144, 8);
MEMBER(poisson_timing, spread, 152, 8);
MEMBER(poisson_timing, glups, 160, 8);
MEMBER(poisson_timing, gigabytes_per_second, 168, 8);
MEMBER(poisson_timing, triad_ratio, 176, 8);

KEEP(POISSON_OK == 0);
KEEP(POISSON_ERROR_MACHINE == 1);
KEEP(POISSON_ERROR_INPUT == 2);
KEEP(POISSON_FLOAT64 == 0);
KEEP(POISSON_FLOAT32 == 1);
KEEP(POISSON_CPU == 0);
KEEP(POISSON_CUDA == 1);
KEEP(POISSON_CONVERGED == 0);
KEEP(POISSON_COMPLETED == 1);
KEEP(POISSON_MAX_ITERATIONS == 2);
KEEP(POISSON_STAGNATED == 3);
KEEP(POISSON_DIVERGED == 4);
KEEP(POISSON_INTERRUPTED == 5);
KEEP(POISSON_MAX_DEPTH == 32);
KEEP(POISSON_ROW_KINDS == 27);
KEEP(POISSON_INNER_ROW == 13);
KEEP(POISSON_ROW_ALIGNMENT == 16);
KEEP(POISSON_ENDLESS == 805306368);
KEEP(POISSON_FORM_JACOBI == 0);
KEEP(POISSON_FORM_DAMPED == 1);
KEEP(POISSON_FORM_SCALED == 2);
KEEP(POISSON_FORM_VARIABLE == 3);
KEEP(POISSON_MEASURE_NONE == 0);
KEEP(POISSON_MEASURE_RESIDUAL == 1);
KEEP(POISSON_MEASURE_CHANGE == 2);
KEEP(POISSON_MEASURE_MAX_CHANGE == 3);
KEEP(POISSON_USES_BLOCK == 1);
KEEP(POISSON_USES_DEPTH == 2);
KEEP(POISSON_BENCH_TRIAD == 1);
KEEP(POISSON_BENCH_JACOBI == 2);
KEEP(POISSON_BENCH_DIFFUSION == 4);
KEEP(POISSON_BENCH_MULTIGRID == 8);
KEEP(POISSON_BENCH_PROBLEM == 16);
KEEP(POISSON_STRATEGY_ABI == 1);
