package scheduler

import (
	"os"
	"regexp"
	"testing"

	"example.com/bobbin/scheduler/config"
	"example.com/bobbin/scheduler/model"
)

func TestTheManualsSitesRunAnApp(t *testing.T) {
	page, err := os.ReadFile("../docs/sharing.md")
	if err != nil {
		t.Fatal(err)
	}
	sites := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(sites) != 3 {
		t.Fatalf("found %d sites", len(sites))
	}
	for _, site := range sites {
		settings, err := config.Parse(site[1])
		if err != nil {
			t.Fatalf("%v in\n%s", err, site[1])
		}
		r := newRig(t, 1, 4, func(s *config.Settings) { *s = settings })
		r.submit(model.AppSpec{User: "ann"}, 1, nil)
		if r.beat(0); r.containers.byKey.count != 1 {
			t.Errorf("nothing was placed with\n%s", site[1])
		}
	}
}
