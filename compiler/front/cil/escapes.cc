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
    std::vector<Regions> meaning(summary.stored.size());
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
    for (std::size_t i = 0; i < meaning.size(); ++i) Store(meaning[i], translate(summary.stored[i]));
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
      std::vector<Statement>& statements = body_.blocks[block].statements;
      for (std::size_t index = 0; index < statements.size(); ++index) {
        std::optional<Allocation>& allocation = statements[index].allocation;
        if (!allocation) continue;
        const std::size_t region = sites_.at(&statements[index]);
        allocation->outlives_call = region == kForeign || escaping_[region];
        allocation->outlives_next =
            allocation->outlives_call || (IsInLoop(block) && IsHeldAcross(region, block, index));
      }
    }
  }

  bool IsInLoop(std::uint32_t block) const {
    std::vector<bool> seen(body_.blocks.size());
    for (std::vector<std::uint32_t> open = body_.blocks[block].successors; !open.empty() && !seen[block];) {
      const std::uint32_t next = open.back();
      open.pop_back();
      if (seen[next]) continue;
      seen[next] = true;
      open.insert(open.end(), body_.blocks[next].successors.begin(), body_.blocks[next].successors.end());
    }
    return seen[block];
  }

  // Whether a variable that may lead to `region` is read after the statement, with no write between.
  bool IsHeldAcross(std::size_t region, std::uint32_t block, std::size_t index) const {
    std::set<VariableId> holders;
    for (VariableId variable = 0; variable < body_.variables.size(); ++variable) {
      if (Reach(PointsTo(variable))[region]) holders.insert(variable);
    }
    // For each block, the variables that may come to it unchanged.
    std::vector<std::set<VariableId>> arrived(body_.blocks.size());
    struct Path {
      std::uint32_t block;
      std::size_t first;
      std::set<VariableId> unchanged;
    };
    for (std::vector<Path> open = {{block, index, holders}}; !open.empty();) {
      Path path = std::move(open.back());
      open.pop_back();
      for (const Statement& statement : std::span(body_.blocks[path.block].statements).subspan(path.first)) {
        for (const VariableId operand : statement.operands) {
          if (path.unchanged.contains(operand)) return true;
        }
        if (statement.result) path.unchanged.erase(*statement.result);
      }
      std::erase_if(path.unchanged, [&](VariableId variable) { return body_.variables[variable].is_temporary; });
      for (const std::uint32_t successor : body_.blocks[path.block].successors) {
        std::set<VariableId> fresh = path.unchanged;
        std::erase_if(fresh, [&](VariableId variable) { return !arrived[successor].insert(variable).second; });
        if (!fresh.empty()) open.push_back({successor, 0, std::move(fresh)});
      }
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

}  // namespace

void FindEscapes(std::span<Body> bodies) {
  std::vector<std::optional<Summary>> summaries(bodies.size());
  std::vector<bool> entered(bodies.size());
  // Callees come first, so only a recursive call finds no summary.
  std::vector<std::pair<std::uint32_t, bool>> open = {{0, false}};
  while (!open.empty()) {
    const auto [method, has_callees] = open.back();
    open.pop_back();
    if (has_callees) {
      summaries[method] = Analysis(bodies[method], summaries).Run();
    } else if (!entered[method]) {
      entered[method] = true;
      open.emplace_back(method, true);
      for (const Block& block : bodies[method].blocks) {
        for (const Statement& statement : block.statements) {
          if (statement.flow == Flow::kCall) open.emplace_back(statement.callee, false);
        }
      }
    }
  }
}

}  // namespace hyb::front::cil
