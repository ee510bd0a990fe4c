package config

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/bobbin/scheduler/model"
)

// maxProblems keeps the refusal of a thoroughly wrong document short.
const maxProblems = 20

// problems collects what is wrong with a document, so that one refusal names all of it.
type problems struct {
	found []model.FieldError
	// subject, when set, names the queue that the next problems concern.
	subject string
}

func (p *problems) full() bool { return len(p.found) == maxProblems }

func (p *problems) add(field, format string, args ...any) {
	if p.full() {
		return
	}
	if quoted := strconv.Quote(field); len(quoted) != len(field)+2 {
		field = quoted[1 : len(quoted)-1] // A key may hold control characters.
	}
	message := fmt.Sprintf(format, args...)
	if p.subject != "" {
		message += " (in " + p.subject + ")"
	}
	p.found = append(p.found, model.FieldError{Field: field, Message: message})
}

// check adds err unless it is nil, and reports whether it was.
func (p *problems) check(field string, err error) bool {
	if err != nil {
		p.add(field, "%v", err)
	}
	return err == nil
}

// refusal turns problems into an error, or nil for none. lines, which may be nil, gives the line
// of each field that the document holds.
func refusal(found []model.FieldError, lines map[string]int) error {
	if len(found) == 0 {
		return nil
	}
	details := make([]string, len(found))
	for i, problem := range found {
		details[i] = problem.Message
		if problem.Field != "" {
			details[i] = problem.Field + ": " + problem.Message
		}
		if line := nearestLine(lines, problem.Field); line > 0 {
			details[i] = fmt.Sprintf("line %d: %s", line, details[i])
		}
	}
	return &model.Error{Kind: model.Invalid, Code: "invalid", Detail: strings.Join(details, "; "), Fields: found}
}

// nearestLine returns the line of the field or, if it was left out, of the closest one around it.
func nearestLine(lines map[string]int, field string) int {
	for field != "" && lines[field] == 0 {
		field = field[:max(strings.LastIndexAny(field, ".["), 0)]
	}
	return lines[field]
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// quote makes users' text safe and short enough for a message.
func quote(text string) string {
	const longest = 300
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strconv.Quote(text)
}
