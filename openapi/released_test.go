package openapi_test

import (
	"flag"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var keep = flag.Bool("keep", false, "add what is new in the API to "+releasedFile+", as a release does")

// releasedFile has a line for each route, parameter, field and Go name that a release has offered.
const releasedFile = "testdata/released.txt"

func TestNothingReleasedVanishesOrChangesType(t *testing.T) {
	text, err := os.ReadFile(releasedFile)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	offered := slices.Concat(documentLines(t), goLines(t, "."), goLines(t, "client"))
	for _, line := range released {
		if !slices.Contains(offered, line) {
			t.Errorf("this was released, and is gone or has changed: %s", line)
		}
	}
	if *keep && !t.Failed() {
		slices.Sort(offered)
		if err := os.WriteFile(releasedFile, []byte(strings.Join(offered, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryOtherPackageSaysThatItIsNotAnAPI(t *testing.T) {
	comments := map[string]string{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"openapi", "internal", "testdata", "bin", "dist", ".git"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil {
			comments[filepath.Dir(path)] += strings.ReplaceAll(file.Doc.Text(), "\n", " ")
		}
		return err
	})
	if err != nil || len(comments) == 0 {
		t.Fatalf("found %d packages: %v", len(comments), err)
	}
	for dir, comment := range comments {
		if !strings.Contains(comment, "not an API") {
			t.Errorf("the package comment of %s does not say that it is not an API", dir)
		}
	}
}
