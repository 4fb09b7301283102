// A points-to analysis of each method that does not tell fields or statements apart, with a summary for its callers.
#include "compiler/front/cil/escapes.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>
#include <utility>

namespace hyb::front::cil {
namespace {

using Flow = Statement::Flow;

// A method's memory is told apart into regions: all that others may reach; for each parameter, what it points to and
// all that lies behind that; each allocation; and each variable whose address is taken. Those past the limit are the
// first.
constexpr std::size_t kMaxRegions = 256;
constexpr std::size_t kForeign = 0;
constexpr std::uint32_t kMaxParameters = 32;
constexpr int kMaxRounds = 32;
using Regions = std::bitset<kMaxRegions>;

std::size_t Near(std::uint32_t parameter) { return parameter < kMaxParameters ? 1 + 2 * parameter : kForeign; }
std::size_t Far(std::uint32_t parameter) { return parameter < kMaxParameters ? 2 + 2 * parameter : kForeign; }
Regions Only(std::size_t region) { return Regions().set(region); }

void ForEach(const Regions& regions, const auto& visit) {
  for (std::size_t i = 0, left = regions.count(); left != 0; ++i) {
    if (!regions[i]) continue;
    visit(i);
    --left;
  }
}

// In terms of the first region and those of the parameters.
struct Summary {
  Regions result;
  std::vector<Regions> stored;  // Into each.

  bool operator==(const Summary&) const = default;
};

class Analysis {
 public:
  Analysis(Body& body, std::span<const std::optional<Summary>> summaries)
      : body_(body), summaries_(summaries), points_to_(body.variables.size()) {
    shared_regions_ = regions_ = 1 + 2 * std::min(body.parameters, kMaxParameters);
    contents_[kForeign] = Only(kForeign);
    for (std::uint32_t i = 0; i < body.parameters; ++i) {
      points_to_[i] = Only(Near(i));
      contents_[Near(i)] |= Only(Far(i));
      contents_[Far(i)] |= Only(Far(i));
    }
  }

  // Without a summary, a call may do anything with its arguments.
  std::optional<Summary> Run() {
    ForgetResults();
    for (int round = 0; std::exchange(changed_, false); ++round) {
      if (round == kMaxRounds) return std::nullopt;
      for (const Block& block : body_.blocks) {
        for (const Statement& statement : block.statements) Apply(statement);
      }
      // What others may reach, they may change.
      Store(Reach(Only(kForeign)), Only(kForeign));
    }
    Regions seen = returned_;
    for (std::size_t i = 0; i < shared_regions_; ++i) seen |= contents_[i];
    escaping_ = Reach(seen);
    body_.keeps_first_argument = escaping_[Near(0)];
    MarkAllocations();
    return Summarize();
  }

 private:
  void ForgetResults() {
    body_.keeps_first_argument = true;
    for (Block& block : body_.blocks) {
      for (Statement& statement : block.statements) {
        if (statement.allocation) statement.allocation->outlives_call = statement.allocation->outlives_next = true;
      }
    }
  }

  void Join(Regions& into, const Regions& more) {
    changed_ |= (more & ~into).any();
    into |= more;
  }

  Regions PointsTo(VariableId variable) const {
    if (!body_.variables[variable].holds_addresses) return {};
    const auto home = homes_.find(variable);
    return home == homes_.end() ? points_to_[variable] : points_to_[variable] | contents_[home->second];
  }

  Regions Load(const Regions& from) const {
    Regions loaded;
    ForEach(from, [&](std::size_t region) { loaded |= contents_[region]; });
    return loaded;
  }

  void Store(const Regions& into, const Regions& value) {
    ForEach(into, [&](std::size_t region) {
      Join(contents_[region], value);
      written_[region] |= value;
    });
  }

  Regions Reach(Regions regions) const {
    for (Regions fresh = regions; fresh.any(); regions |= fresh) fresh = Load(fresh) & ~regions;
    return regions;
  }

  std::size_t RegionOf(auto& known, const auto& key) {
    const auto [place, fresh] = known.try_emplace(key, kForeign);
    if (fresh && regions_ < kMaxRegions) place->second = regions_++;
    return place->second;
  }

  void Apply(const Statement& statement) {
    Regions operands;
    for (const VariableId operand : statement.operands) operands |= PointsTo(operand);
    Regions result;
    switch (statement.flow) {
      case Flow::kCopy: result = statement.allocation ? Only(RegionOf(sites_, &statement)) : operands; break;
      case Flow::kAddress:
        if (!body_.variables[statement.operands[0]].holds_addresses) break;
        result = Only(RegionOf(homes_, statement.operands[0]));
        Store(result, operands);
        break;
      case Flow::kLoad: result = Load(operands); break;
      case Flow::kStore: Store(PointsTo(statement.operands[0]), PointsTo(statement.operands[1])); break;
      case Flow::kReturn: returned_ |= operands; break;
      case Flow::kCall:
        if (const std::optional<Summary>& summary = summaries_[statement.callee]) {
          result = ApplyCall(*summary, statement.operands);
          break;
        }
        [[fallthrough]];
      case Flow::kForeign: result = Only(kForeign); Store(result, operands);
    }
    if (statement.result && body_.variables[*statement.result].holds_addresses)
      Join(points_to_[*statement.result], result);
  }

  Regions ApplyCall(const Summary& summary, const std::vector<VariableId>& arguments) {
    std::vector<Regions> meaning(1 + 2 * kMaxParameters);
    meaning[kForeign] = Only(kForeign);
    for (std::uint32_t i = 0; i < arguments.size(); ++i) {
      const Regions near = PointsTo(arguments[i]);
      if (i >= kMaxParameters) {
        Store(Only(kForeign), near);
        continue;
      }
      meaning[Near(i)] = near;
      meaning[Far(i)] = Reach(Load(near));
    }
    const auto translate = [&](const Regions& theirs) {
      Regions ours;
      ForEach(theirs, [&](std::size_t region) { ours |= meaning[region]; });
      return ours;
    };
    for (std::size_t i = 0; i < summary.stored.size(); ++i) Store(meaning[i], translate(summary.stored[i]));
    return translate(summary.result);
  }

  // To a caller, what escapes is as good as foreign, and so is all that it holds.
  Summary Summarize() const {
    const Regions shared = ~(Regions().set() << shared_regions_);
    const auto outward = [&](const Regions& regions) {
      return (regions & ~shared).any() ? (regions & shared) | Only(kForeign) : regions;
    };
    Summary summary{outward(returned_), std::vector<Regions>(shared_regions_)};
    for (std::size_t i = 0; i < shared_regions_; ++i) summary.stored[i] = outward(written_[i]);
    summary.stored[kForeign] |= outward(Load(escaping_ & ~shared));
    return summary;
  }

  void MarkAllocations() {
    for (std::uint32_t block = 0; block < body_.blocks.size(); ++block) {
      for (Statement& statement : body_.blocks[block].statements) {
        if (!statement.allocation) continue;
        const std::size_t region = sites_.at(&statement);
        const bool escapes = region == kForeign || escaping_[region];
        statement.allocation->outlives_call = escapes;
        statement.allocation->outlives_next = escapes || IsOnCycle(block, BlocksThatNeed(region));
      }
    }
  }

  // Those at whose start a variable is live that may lead to `region`.
  std::vector<bool> BlocksThatNeed(std::size_t region) const {
    Regions holders = Only(region);
    for (Regions before; before != holders;) {
      before = holders;
      for (std::size_t other = 0; other < regions_; ++other)
        holders[other] = before[other] || (contents_[other] & before).any();
    }
    std::vector<std::vector<std::uint32_t>> predecessors(body_.blocks.size());
    std::vector<std::set<VariableId>> written(body_.blocks.size());
    std::vector<std::pair<std::uint32_t, VariableId>> open;
    for (std::uint32_t block = 0; block < body_.blocks.size(); ++block) {
      for (const std::uint32_t successor : body_.blocks[block].successors) predecessors[successor].push_back(block);
      for (const Statement& statement : body_.blocks[block].statements) {
        for (const VariableId operand : statement.operands) {
          if ((PointsTo(operand) & holders).any() && !written[block].contains(operand))
            open.emplace_back(block, operand);
        }
        if (statement.result && (PointsTo(*statement.result) & holders).any()) written[block].insert(*statement.result);
      }
    }
    std::vector<bool> needs(body_.blocks.size());
    for (std::set<std::pair<std::uint32_t, VariableId>> live; !open.empty();) {
      const auto [block, variable] = open.back();
      open.pop_back();
      if (!live.emplace(block, variable).second) continue;
      needs[block] = true;
      for (const std::uint32_t predecessor : predecessors[block]) {
        if (!written[predecessor].contains(variable)) open.emplace_back(predecessor, variable);
      }
    }
    return needs;
  }

  bool IsOnCycle(std::uint32_t block, std::vector<bool> passable) const {
    for (std::vector<std::uint32_t> open = body_.blocks[block].successors; !open.empty();) {
      const std::uint32_t next = open.back();
      open.pop_back();
      if (!passable[next]) continue;
      if (next == block) return true;
      passable[next] = false;
      open.insert(open.end(), body_.blocks[next].successors.begin(), body_.blocks[next].successors.end());
    }
    return false;
  }

  Body& body_;
  std::span<const std::optional<Summary>> summaries_;
  std::size_t shared_regions_ = 0;
  std::size_t regions_ = 0;
  std::map<const Statement*, std::size_t> sites_;
  std::map<VariableId, std::size_t> homes_;
  std::vector<Regions> points_to_;
  std::vector<Regions> contents_ = std::vector<Regions>(kMaxRegions);
  std::vector<Regions> written_ = std::vector<Regions>(kMaxRegions);  // The part of that which this method put there.
  Regions returned_;
  Regions escaping_;
  bool changed_ = true;
};

// Callees come before their callers, except in recursion.
std::vector<std::uint32_t> BottomUp(std::span<const Body> bodies) {
  std::vector<std::uint32_t> order;
  std::vector<bool> entered(bodies.size());
  std::vector<std::pair<std::uint32_t, bool>> open = {{0, false}};
  while (!open.empty()) {
    const auto [method, has_callees] = open.back();
    open.pop_back();
    if (has_callees) order.push_back(method);
    if (entered[method]) continue;
    entered[method] = true;
    open.emplace_back(method, true);
    for (const Block& block : bodies[method].blocks) {
      for (const Statement& statement : block.statements) {
        if (statement.flow == Flow::kCall) open.emplace_back(statement.callee, false);
      }
    }
  }
  return order;
}

}  // namespace

void FindEscapes(std::span<Body> bodies) {
  constexpr int kMaxPasses = 6;
  const std::vector<std::uint32_t> order = BottomUp(bodies);
  const auto changes = [&](std::vector<std::optional<Summary>>& summaries) {
    bool changed = false;
    for (const std::uint32_t method : order) {
      std::optional<Summary> summary = Analysis(bodies[method], summaries).Run();
      changed |= summary != summaries[method];
      summaries[method] = std::move(summary);
    }
    return changed;
  };
  // A recursive call is first taken to do nothing. If that does not settle, it is taken to do anything.
  std::vector<std::optional<Summary>> summaries(bodies.size(), Summary());
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    if (!changes(summaries)) return;
  }
  summaries.assign(bodies.size(), std::nullopt);
  changes(summaries);
}

}  // namespace hyb::front::cil
