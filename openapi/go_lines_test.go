package openapi_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

// goLines describes each exported name of the package in dir, with its type and a constant's value.
func goLines(t *testing.T, dir string) (lines []string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			declared := describe(node)
			for _, line := range declared {
				lines = append(lines, "go "+file.Name.Name+" "+line)
			}
			return declared == nil
		})
	}
	return lines
}

func describe(node ast.Node) (lines []string) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		return []string{"func " + typesOf(node.Recv) + node.Name.Name + typesOf(node.Type.Params) + typesOf(node.Type.Results)}
	case *ast.ValueSpec:
		for i, name := range node.Names {
			lines = append(lines, "value "+name.Name)
			if node.Type != nil {
				lines[i] += " " + types.ExprString(node.Type)
			}
			if len(node.Values) > i {
				value := node.Values[i]
				if call, ok := value.(*ast.CallExpr); ok {
					value = call.Fun // the text of an error may change
				}
				lines[i] += " = " + types.ExprString(value)
			}
		}
	case *ast.TypeSpec:
		name := "type " + node.Name.Name
		object, ok := node.Type.(*ast.StructType)
		if !ok {
			return []string{name + " " + types.ExprString(node.Type)}
		}
		lines = []string{name + " struct" + typesOf(node.TypeParams)}
		for _, field := range object.Fields.List {
			if field.Names == nil {
				lines = append(lines, name+" embeds "+types.ExprString(field.Type))
			}
			for _, member := range field.Names {
				lines = append(lines, name+"."+member.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	return lines
}

// typesOf leaves out the names of parameters, which may change.
func typesOf(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var names []string
	for _, field := range list.List {
		for range max(len(field.Names), 1) {
			names = append(names, types.ExprString(field.Type))
		}
	}
	return "(" + strings.Join(names, ", ") + ")"
}
