// Runs a chain of stages over rows that fit on the chip, with one read. A row is a run of items in row-major order.
//
// The `Pipeline` has a struct for each step, from `Step0` on. A step makes its items from those of the step before, with
// what that found, and then does the work of one stage or verb with them:
//
//   KIND, IS_LAST, Next            that work, and the step that follows
//   FIRST_OPERAND, END_OPERAND     the operands that it reads
//   Item, make                     its items; `make` is false for a hole or a panic
//   FOLLOWS_HOLES, MAKES_HOLES     whether the step before, and this one, may have holes
//   Operator                       for a tree, as in `layers/thread.cuh`; its `lift` takes an item
//   IS_FIRST_TREE                  whether no step before has one
//   Result, finish, empty          what a stage makes of a root
//   FIRST_OUTPUT, SPLITS, write    where it stores
#pragma once

#include "../../layers/extrema.cuh"
#include "../reduce/deliver.cuh"
#include "team.cuh"

namespace gpured {

GPURED_SHARED struct StagesPolicy {
  static constexpr int PACK = 1;
  static constexpr int PACKS = 1;
  static constexpr int LANES = 32;
  static constexpr int TEAM_WARPS = 1;         // a power of two; a launch may have fewer. With 1, a block has several teams.
  static constexpr int CLUSTER = 1;            // the blocks of a team
  static constexpr bool IS_FULL = false;       // whether every team has a row that fills it
  static constexpr bool HAS_REST = false;      // whether rows start and end anywhere, so that a last pack may be short
  static constexpr int STAGED_BYTES = 0;       // a thread's share of the shared memory that stores then go through
  static constexpr int OFFSET_BYTES = 0;       // 0 if the rows have one length
  static constexpr bool LEAVES_NODES = false;  // whether the rows are subtrees of one group, which a later launch joins
  static constexpr bool PREFETCHES = false;    // whether each warp first asks the cache for what its later steps read
};

GPURED_SHARED struct StagesArguments {
  usize rows;
  usize period;  // the length of a row, but for the last
  usize items;
  usize step;  // the period if all rows lie along the inner dimensions, and 0 if each has a place in the outer ones
  const void* offsets;
  void* nodes;
};

template <class Pipeline, class Policy> struct Stages {
  using Arguments = StagesArguments;
  using Env = typename Pipeline::Env;
  using Team = gpured::Team<Policy>;
  using Pack = typename Pipeline::Operands::template Pack<Policy::PACK, Policy::HAS_REST ? Span::Cut : Span::Whole>;
  struct Nothing {};

  static constexpr int PACK = Policy::PACK, PACKS = Policy::PACKS;
  static_assert(PACK * PACKS <= 32, "a word has a bit for each item of a thread");

  const Common<Pipeline>& common;
  const Arguments& args;
  const Env& env;
  Team team;
  u64 row, first_item;
  typename Space<Pipeline>::Neighbours neighbours;  // of this thread's first item
  u32 holes = 0;
  u32 panic = 0;  // after one, the thread runs none of the user's code, and its nodes pass the panic on

  GPURED_INLINE bool has_panicked() const { return Pipeline::PANICS && panic; }

  template <class Step> GPURED_INLINE auto lift(const typename Step::Item& item, int pack, int i) const {
    Nodes<typename Step::Operator, 1> node{};
    const u64 position = (Policy::LEAVES_NODES ? first_item : 0) + team.place(pack) + i;
    if (has_panicked()) node.of[0].set_state(panic);
    else if (Step::MAKES_HOLES && holes >> (pack * PACK + i) & 1) node.of[0].set_state(HOLE);
    else node.of[0] = lift_inline<typename Step::Operator>(env, position, item);
    return node;
  }

  template <class Step> GPURED_INLINE void store(typename Step::Item (&items)[PACK], int pack) const {
    const u64 output = first_item + team.place(pack);
#pragma unroll
    for (auto& item : items) Step::clear_item_padding(item);
    if constexpr (Step::SPLITS) {
#pragma unroll
      for (int i = 0; i < PACK; i++) Step::write(common.outputs, output + i, items[i]);
    } else {
      store_widest(common.outputs[Step::FIRST_OUTPUT] + output * sizeof items[0], items);
    }
  }

  // Stores COUNT packs of each lane from `first_pack` on, which are one run of the warp's. Packs that start anywhere would
  // each write parts of sectors, so they go through shared memory. The whole warp calls it.
  template <class Step, int COUNT> GPURED_INLINE void store_side_by_side(typename Step::Item (&items)[PACKS][PACK], int first_pack) const {
    using Item = typename Step::Item;
    constexpr u32 RUN = 32 * PACK * COUNT;
    Item* const run = reinterpret_cast<Item*>(dynamic_shared() + threadIdx.x / 32 * 32 * Policy::STAGED_BYTES);
    // Where the run starts in a team's row, where that team's items start in the run, and how many the run has.
    const u32 skipped = team.place(first_pack) - team.lane() * PACK;
    const u64 first = Policy::LANES == 32 ? first_item + skipped : from_lane(first_item, 0);
    const u32 start = Policy::LANES == 32 ? 0 : first_item - first;
    const int count = Policy::LANES == 32 ? int(team.length - skipped) : warp_greatest(start + team.length);
    __syncwarp();
#pragma unroll
    for (int pack = 0; pack < COUNT; pack++) {
      Item* const own = run + start + (pack * Policy::LANES + team.lane()) * PACK;
#pragma unroll
      for (int i = 0; i < PACK; i++) {
        Step::clear_item_padding(items[first_pack + pack][i]);
        if (Policy::LANES < 32 && i < team.count(pack)) own[i] = items[first_pack + pack][i];
      }
      if constexpr (Policy::LANES == 32) store_whole<16>(Address(own), items[first_pack]);
    }
    __syncwarp();
    if (Pipeline::PANICS && __any_sync(ALL_LANES, panic)) return;
    const auto write = [&](int at) { Step::write(common.outputs, first + lane_index() + at, run[lane_index() + at]); };
    if (count >= int(RUN)) {
#pragma unroll
      for (int at = 0; at < RUN; at += 32) write(at);
    } else {
#pragma unroll 2
      for (int at = 0; at < count - int(lane_index()); at += 32) write(at);
      __syncwarp();
    }
  }

  template <class Step, class Root> GPURED_INLINE void finish(const Root& root, typename Step::Result& result) {
    if (has_panicked()) return;
    if (root.of[0].state() == PRESENT) result = Step::finish(panic, env, root.of[0].acc);
    else if (root.of[0].state() != HOLE) panic = root.of[0].state();
    else if (Step::KIND == StepKind::Scan) Step::empty(panic, env, result);
  }

  // `before(pack, i, use)` calls `use` with that item of the step before, and with what its stage found for it.
  template <class Step, class Before> GPURED_INLINE void take_step(Before before) {
    constexpr StepKind KIND = Step::KIND;
    typename Step::Item items[PACKS][PACK] = {};
    // Makes the items, and calls `use(pack, count)` for each pack that has some.
    const auto make = [&](auto use) {
      team.with_count([&](auto count) {
        Pack packs[PACKS] = {};
#pragma unroll
        for (int pack = 0; pack < PACKS; pack++) {
          if (count(pack) <= 0) continue;
          const auto place = neighbours.at(pack * Policy::LANES * PACK).place;
          packs[pack].template load_some<Step::FIRST_OPERAND, Step::END_OPERAND, true>(place, common.space.inner[0].strides, lesser(count(pack), PACK));
        }
#pragma unroll
        for (int pack = 0; pack < PACKS; pack++) {
          if (count(pack) <= 0) continue;
          const int own = Policy::HAS_REST ? count(pack) : PACK;
          packs[pack].settle();
#pragma unroll
          for (int i = 0; i < PACK; i++) {
            const u32 bit = 1u << (pack * PACK + i);
            if (i >= own || has_panicked() || (Step::FOLLOWS_HOLES && holes & bit)) continue;
            const bool is_made = before(pack, i, [&](const auto&... earlier) {
              return packs[pack].with_item(i, [&](const auto&... operands) { return Step::make(panic, env, items[pack][i], earlier..., operands...); });
            });
            if (Step::MAKES_HOLES && !is_made) holes |= bit;
          }
          use(pack, own);
        }
      });
    };

    if constexpr (KIND == StepKind::Store) {
      make([&](int pack, int) {
        if (!Policy::HAS_REST && !has_panicked()) store<Step>(items[pack], pack);
      });
      if constexpr (Policy::HAS_REST) {
        constexpr int TOGETHER = Policy::LANES == 32 ? 1 : PACKS;
#pragma unroll
        for (int pack = 0; pack < PACKS; pack += TOGETHER) store_side_by_side<Step, TOGETHER>(items, pack);
      }
      if constexpr (Step::IS_LAST) common.fail_if_panicked(panic);
      else take_step<typename Step::Next>([&](int pack, int i, auto use) { return use(items[pack][i], Nothing{}); });
    } else if constexpr (KIND == StepKind::Scan) {
      Nodes<typename Step::Operator, 1> nodes[PACKS][PACK] = {};
      make([&](int pack, int count) {
#pragma unroll
        for (int i = 0; i < PACK; i++) {
          if (i < count) nodes[pack][i] = lift<Step>(items[pack][i], pack, i);
        }
      });
      team.template scan<Step>(env, nodes);
      holes = 0;
      take_step<typename Step::Next>([&](int pack, int i, auto use) {
        typename Step::Result result{};
        finish<Step>(nodes[pack][i], result);
        return !has_panicked() && use(Nothing{}, result);
      });
    } else {
      using Nodes = gpured::Nodes<typename Step::Operator, 1>;
      Nodes nodes[PACKS] = {};
      make([&](int pack, int count) { nodes[pack] = thread_tree<PACK>(env, [&](int i) { return lift<Step>(items[pack][i], pack, i); }, count); });
      const Nodes root = team.template root<Step>(env, nodes);
      if constexpr (KIND == StepKind::With) {
        typename Step::Result result{};
        if (team.has(0)) finish<Step>(root, result);
        take_step<typename Step::Next>([&](int pack, int i, auto use) { return use(items[pack][i], result); });
      } else if (team.leads() && row < args.rows) {
        if constexpr (Policy::LEAVES_NODES) static_cast<Nodes*>(args.nodes)[row] = root;
        else deliver(common, env, root, !team.has(0), row);
      }
    }
  }

  static GPURED_INLINE void run(const Common<Pipeline>& common, const Arguments& args, const Env& env) {
    if constexpr (Policy::CLUSTER > 1) arrive_in_cluster<true>();
    const u64 row = Team::number(), nearest = Policy::IS_FULL ? row : lesser(row, args.rows - 1);
    u64 first = nearest * args.period, length = Policy::IS_FULL ? args.period : lesser(args.period, args.items - first);
    if constexpr (Policy::OFFSET_BYTES != 0) {
      first = index_through<Policy::OFFSET_BYTES>(args.offsets, nearest);
      length = index_through<Policy::OFFSET_BYTES>(args.offsets, nearest + 1) - first;
    }
    const Team team{row == nearest ? u32(length) : 0, Team::own_warp()};
    const auto start = common.space.template group<false>(args.step ? 0 : nearest);
    Stages stages{common, args, env, team, row, first, common.space.around(start, (args.step ? first : 0) + team.place(0))};
    if (const u32 skipped = team.place(0); Policy::PREFETCHES && lane_index() == 0 && skipped < team.length) {
      stages.neighbours.at(0).place.template prefetch<Pipeline::Step0::END_OPERAND>(lesser(team.length - skipped, +Team::SPAN));
    }
    stages.template take_step<typename Pipeline::Step0>([](int, int, auto use) { return use(Nothing{}, Nothing{}); });
  }
};

}  // namespace gpured
