package supervisor_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// functionsIn returns the functions and methods of a Go file that have a name.
func functionsIn(t *testing.T, path, name string) (found []*ast.FuncDecl) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	require.NoError(t, err)
	for _, declaration := range file.Decls {
		if function, isFunction := declaration.(*ast.FuncDecl); isFunction && function.Name.Name == name {
			found = append(found, function)
		}
	}
	require.NotEmpty(t, found, "%s has no function %s", path, name)
	return found
}

// casesOf returns the imported types that a function's switch names.
func casesOf(function *ast.FuncDecl) (names []string) {
	for node := range ast.Preorder(function) {
		clause, isCase := node.(*ast.CaseClause)
		if !isCase {
			continue
		}
		for _, expression := range clause.List {
			if qualified, isQualified := expression.(*ast.SelectorExpr); isQualified {
				names = append(names, qualified.Sel.Name)
			}
		}
	}
	return names
}

// Go does not check that a type switch is complete, and an effect that one leaves out would be dropped.
func TestEveryEffectIsRecordedAndCarriedOut(t *testing.T) {
	var effects []string
	for _, marker := range functionsIn(t, "../persona/effects.go", "effect") {
		effects = append(effects, marker.Recv.List[0].Type.(*ast.Ident).Name)
	}
	assert.ElementsMatch(t, effects, casesOf(functionsIn(t, "../store/personas.go", "record")[0]))
	assert.ElementsMatch(t, effects, casesOf(functionsIn(t, "effects.go", "act")[0]))
}
