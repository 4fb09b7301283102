// What nvcc takes in an asm statement and clang does not. The linker's --wrap puts this in front of clang's function.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>

#include <string>

namespace hyb::front::cuda::assembly {

using ActOnAsm = clang::StmtResult(clang::Sema& sema, clang::SourceLocation start, bool simple, bool is_volatile,
                                   unsigned outputs, unsigned inputs, clang::IdentifierInfo** names,
                                   clang::MultiExprArg constraints, clang::MultiExprArg operands, clang::Expr* text,
                                   clang::MultiExprArg clobbers, unsigned labels, clang::SourceLocation end);
ActOnAsm ClangsActOnAsm __asm__("__real_" HYB_ACT_ON_ASM);
ActOnAsm LenientActOnAsm __asm__("__wrap_" HYB_ACT_ON_ASM);

namespace {

// `%laneid` is a register, with one percent sign or two. Only `%n1` is an operand with a modifier.
std::string EscapeRegisters(llvm::StringRef text) {
  std::string escaped;
  const auto at = [&](std::size_t index) { return index < text.size() ? text[index] : ' '; };
  for (std::size_t index = 0; index < text.size(); ++index) {
    escaped += text[index];
    if (text[index] != '%') continue;
    if (at(index + 1) == '%') {
      escaped += text[++index];
    } else if (llvm::isAlpha(at(index + 1)) && !llvm::isDigit(at(index + 2))) {
      escaped += '%';
    }
  }
  return escaped;
}

// A constant string, which becomes part of the text. "X" takes any operand.
std::string RenameStringConstraint(llvm::StringRef constraint) { return constraint == "C" ? "X" : constraint.str(); }

clang::Expr* Respell(const clang::ASTContext& ast, clang::Expr* expression, std::string (*change)(llvm::StringRef)) {
  const auto* literal = llvm::dyn_cast<clang::StringLiteral>(expression);
  if (literal == nullptr || !literal->isOrdinary()) return expression;
  const std::string text = change(literal->getString());
  if (text == literal->getString()) return expression;
  return clang::StringLiteral::Create(ast, text, literal->getKind(), /*Pascal=*/false,
                                      ast.getStringLiteralArrayType(ast.CharTy, text.size()), literal->getBeginLoc());
}

}  // namespace

clang::StmtResult LenientActOnAsm(clang::Sema& sema, clang::SourceLocation start, bool simple, bool is_volatile,
                                  unsigned outputs, unsigned inputs, clang::IdentifierInfo** names,
                                  clang::MultiExprArg constraints, clang::MultiExprArg operands, clang::Expr* text,
                                  clang::MultiExprArg clobbers, unsigned labels, clang::SourceLocation end) {
  const clang::ASTContext& ast = sema.getASTContext();
  for (clang::Expr*& constraint : constraints) constraint = Respell(ast, constraint, RenameStringConstraint);
  return ClangsActOnAsm(sema, start, simple, is_volatile, outputs, inputs, names, constraints, operands,
                        simple ? text : Respell(ast, text, EscapeRegisters), clobbers, labels, end);
}

}  // namespace hyb::front::cuda::assembly
