#include "plugin/frontend/CallingConvention.h"
#include "plugin/frontend/Lookup.h"
#include "clang/CodeGen/CGFunctionInfo.h"
#include "clang/CodeGen/CodeGenABITypes.h"
#include "clang/Frontend/CompilerInstance.h"

using namespace clang;

namespace deadbyte {

CallingConvention::CallingConvention(CompilerInstance &Compiler)
    : Context(Compiler.getASTContext()) {
  Options.FloatABI = Compiler.getCodeGenOpts().FloatABI;
  Generator = std::unique_ptr<CodeGenerator>(CreateLLVMCodeGen(
      Compiler.getDiagnostics(), "", &Compiler.getVirtualFileSystem(),
      Compiler.getHeaderSearchOpts(), Compiler.getPreprocessorOpts(), Options,
      Types));
  Generator->Initialize(Context);
}

static ParameterShape shapeOf(ASTContext &Context, QualType Type,
                              const CodeGen::ABIArgInfo &Passed) {
  ParameterShape Shape;
  if (Type->isRecordType()) {
    Shape.Passing = ParameterShape::Pieces;
    Shape.Bytes = Context.getTypeSizeInChars(Type).getQuantity();
  }
  if (Passed.isIndirect() || Passed.isIndirectAliased()) {
    Shape.Passing = ParameterShape::ByAddress;
  } else if (Passed.isIgnore()) {
    Shape.Arguments = 0;
  } else if (Passed.isCoerceAndExpand()) {
    Shape.Arguments = Passed.getCoerceAndExpandTypeSequence().size();
  } else if (Passed.isExpand() && Type->isRecordType()) {
    Shape.Arguments = llvm::range_size(Type->getAsRecordDecl()->fields());
  } else if (Passed.isDirect()) {
    Shape.Offset = Passed.getDirectOffset();
    if (Passed.getCanBeFlattened() && Passed.getCoerceToType()->isStructTy())
      Shape.Arguments = Passed.getCoerceToType()->getStructNumElements();
  }
  return Shape;
}

bool CallingConvention::describe(const FunctionDecl &Function,
                                 BoundFunction &Into) {
  SmallVector<CanQualType> Parameters(hasThis(Function), Context.VoidPtrTy);
  for (const ParmVarDecl *Each : Function.parameters())
    Parameters.push_back(Context.getCanonicalParamType(Each->getType()));
  CanQualType Result =
      Context.getCanonicalType(Function.getReturnType()).getUnqualifiedType();
  auto IsUnknown = [](QualType Type) {
    return Type->isUndeducedType() ||
           (Type->isIncompleteType() && !Type->isVoidType());
  };
  if (IsUnknown(Result) || llvm::any_of(Parameters, IsUnknown))
    return false;

  const CodeGen::CGFunctionInfo &Info = CodeGen::arrangeFreeFunctionCall(
      Generator->CGM(), Result, Parameters,
      Function.getType()->castAs<FunctionType>()->getExtInfo(),
      CodeGen::RequiredArgs::All);
  Into.Result = shapeOf(Context, Result, Info.getReturnInfo());
  unsigned Next = Into.Result.Passing == ParameterShape::ByAddress;
  for (const auto &Argument : Info.arguments()) {
    ParameterShape Shape = shapeOf(Context, Argument.type, Argument.info);
    Shape.FirstArgument = Next + (Argument.info.getPaddingType() != nullptr);
    Next = Shape.FirstArgument + Shape.Arguments;
    Into.Parameters.push_back(Shape);
  }
  return true;
}

} // namespace deadbyte
