package dashboard_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/bobbin/openapi"
	"example.com/bobbin/server/servertest"
)

// hostile would run, or at least make an element, wherever it was taken for markup.
const hostile = `"><img id=breach src=x onerror=alert(1)></script>&amp;`

// patient keeps nodes and sub-clusters that report only once alive for as long as any test takes.
var patient = servertest.Settings("{heartbeat: {node_expiry_ms: 3600000}, federation: {subcluster_expiry_ms: 3600000}}")

func memory(mb int64) openapi.Resources {
	return openapi.Resources{openapi.MemoryMB: mb, openapi.Vcores: 1}
}

func addNode(c *servertest.Client, id, rack string, cpu float64) {
	servertest.Post[openapi.Node](c, "/nodes", openapi.NodeSpec{ID: id, Rack: rack, Resources: openapi.Resources{openapi.MemoryMB: 4096, openapi.Vcores: 4}})
	servertest.Post[openapi.HeartbeatReply](c, "/nodes/"+id+"/heartbeat", openapi.Heartbeat{Utilization: openapi.Utilization{CPU: &cpu}})
}

func addApp(c *servertest.Client, name, user string, mb int64) string {
	return servertest.Post[openapi.App](c, "/apps", openapi.AppSpec{Name: name, User: user, Requests: []openapi.RequestSpec{{Resources: memory(mb)}}}).ID
}

// place sends a heartbeat, and returns the path of the first container that it is given.
func place(c *servertest.Client, node string) string {
	return "/containers/" + servertest.Post[openapi.HeartbeatReply](c, "/nodes/"+node+"/heartbeat", nil).Assignments[0].ID
}

func TestAnEmptyClusterSaysHowToBeginAndThenComesAlive(t *testing.T) {
	s := servertest.Start(t)
	p := openTab(t, s)
	for path, text := range map[string]string{
		"/nodes": "bobbin agent --server " + s.URL, "/apps": "bobbin run", "/queues": "default", "/reservations": "No room is reserved",
		"/federation": "--join " + s.URL, "/apps/a-none-1": "a-none-1", "/nodes/none": "Nothing to show",
	} {
		p.open(path)
		p.sees(text)
		p.await(`!/NaN|undefined|null/.test(document.body.innerText)`)
	}
	p.open("/")
	p.sees("bobbin agent --server " + s.URL)
	addNode(s.Client, "n1", "", 0.5)
	p.sees("Nodes running", "of 4 GB")
	p.await(`document.querySelector('[aria-label="CPU: Allocated 0%, Used 50%"]')`)
	s.Stop()
	p.sees("Not up to date", "of 4 GB")
	s.Restart()
	p.counts("#trouble p", 0)
}

func TestEveryPageShowsUsersTextAsTextAndFitsAPhone(t *testing.T) {
	s := servertest.Start(t, patient)
	p := openTab(t, s)
	long := hostile + strings.Repeat("W", 150)
	const node = "host:1"
	addNode(s.Client, node, "/"+long, 0.5)
	running := addApp(s.Client, long, long, 3072)
	s.Call(http.MethodPost, place(s.Client, node)+"/logs", "out "+long).Want(http.StatusNoContent)
	waiting := addApp(s.Client, "large", "ann", 2048)
	servertest.Post[openapi.HeartbeatReply](s.Client, "/nodes/"+node+"/heartbeat", openapi.Heartbeat{HealthReport: new("health " + long)})
	killed := addApp(s.Client, "killed", "ann", 1)
	servertest.Post[openapi.App](s.Client, "/apps/"+killed+"/kill", openapi.KillSpec{Diagnostics: "why " + long})
	s.Call(http.MethodPut, "/federation/subclusters/west", openapi.SubclusterSpec{URL: s.URL}).Want(http.StatusCreated)
	for _, pending := range []int64{0, 550} {
		servertest.Post[openapi.Subcluster](s.Client, "/federation/subclusters/west/heartbeat", openapi.SubclusterReport{PendingApps: pending})
		servertest.Post[openapi.Weights](s.Client, "/federation/weights/generate", nil)
	}

	p.do(chromedp.EmulateViewport(360, 740))
	for path, texts := range map[string][]string{
		"/":                  {"75%", "holding 2 GB"},
		"/queues":            {hostile, "3 GB"},
		"/nodes":             {hostile, "1,000 ms"},
		"/nodes/host%3A1":    {"/" + hostile, "health " + hostile, running},
		"/apps":              {hostile, "large"},
		"/apps?user=%3Cb%3E": {"user: <b>", "No app matches"},
		"/apps/%3Cb%3E":      {"<b>", "Nothing to show"},
		"/apps/" + running:   {"out " + hostile, "Timeline", "1 · 100%"},
		"/apps/" + waiting:   {"Why it waits", "2048 MB"},
		"/apps/" + killed:    {"why " + hostile},
		"/reservations":      {node, waiting},
		"/federation":        {"west", "550", "0.5"},
	} {
		p.open(path)
		p.sees(texts...)
		p.counts("#breach, h1 b", 0)
		p.await(`document.documentElement.scrollWidth <= 360`)
	}
}

func TestKillDrainAndResumeAreConfirmedByKeyboard(t *testing.T) {
	s := servertest.Start(t, patient)
	p := openTab(t, s)
	addNode(s.Client, "n1", "/r1", 0.25)
	addNode(s.Client, "n2", "/r2", 0.75)
	app := "/apps/" + addApp(s.Client, hostile, "ann", 1024)

	p.open("/")
	p.activate("Apps")
	p.sees(hostile)
	p.activate(hostile)
	p.sees("Kill…")
	for _, retreat := range []string{kb.Escape, kb.Enter} {
		p.activate("Kill…")
		p.sees("Kill " + hostile + "?")
		p.press(retreat)
		p.counts("dialog[open]", 0)
	}
	if state := servertest.Get[openapi.App](s.Client, app).State; state != openapi.AppPending {
		t.Fatalf("the app is %s without a confirmation", state)
	}
	p.activate("Kill…")
	p.tabTo("dialog input", "")
	p.press("wrong input", kb.Enter)
	p.counts("h1 .is-killed", 1)
	p.sees("wrong input")

	p.activate("Nodes")
	p.sees("By rack")
	p.tabTo(".heatmap", "")
	p.press(kb.ArrowRight, kb.ArrowDown)
	p.sees("n2 · running · load 75%")
	p.press(kb.Enter)
	p.sees("Drain…")
	p.activate("Drain…")
	p.tabTo("dialog input", "")
	p.press("new disk\t1.5", kb.Enter)
	p.sees("Resume…", "new disk")
	if drain := servertest.Get[openapi.Node](s.Client, "/nodes/n2").Drain; drain.Deadline.Sub(drain.StartedAt).Seconds() != 90 {
		t.Errorf("the drain is %+v, want a timeout of 90 s", drain)
	}
	p.activate("Resume…")
	p.activate("Resume")
	p.counts("h1 .is-running", 1)

	p.activate("Drain…")
	s.Call(http.MethodDelete, "/nodes/n2", nil).Want(http.StatusNoContent)
	p.activate("Drain")
	p.sees("That failed")
}

func TestSigningInShowsWhatTheRoleMayDo(t *testing.T) {
	s := servertest.Start(t, patient, servertest.Auth)
	p := openTab(t, s)
	ann := s.As("ann", openapi.RoleUser)
	addNode(s.Client, "n1", "", 0.5)
	app := addApp(ann, "payroll", "", 1024)
	s.Call(http.MethodPost, place(s.Client, "n1")+"/logs", "salaries").Want(http.StatusNoContent)
	signIn := func(token string) {
		p.sees("This server needs a token")
		p.await(`document.activeElement.name === 'token'`)
		p.press(token, kb.Enter)
	}

	p.open("/apps/" + app)
	signIn("wrong")
	p.sees("That token was refused")
	signIn(s.As("worker", openapi.RoleNode).Token)
	p.sees("the token has the role node")
	signIn(s.As("bob", openapi.RoleUser).Token)
	p.sees("payroll", "Only the app’s own user")
	p.counts("#action", 0)
	p.activate("Sign out")
	p.await(`sessionStorage.length === 0 && !document.body.innerText.includes('payroll')`)
	signIn(" " + ann.Token + " ")
	p.sees("salaries", "Kill…")
	p.open("/nodes/n1")
	p.sees("Heartbeat interval")
	p.counts("#action", 0)
	s.Call(http.MethodDelete, "/tokens/ann", nil).Want(http.StatusNoContent)
	p.sees("That token was refused")
}

func TestAppsAreSearchedAndPagedWhileTheListMoves(t *testing.T) {
	s := servertest.Start(t)
	p := openTab(t, s)
	for i := range 60 {
		addApp(s.Client, fmt.Sprintf("Job-%02d", i), "ann", 1024)
	}
	p.open("/apps")
	p.tabTo("a", "Job-58")
	addApp(s.Client, "newest", "ann", 1024)
	p.await(`document.querySelector('tbody a').innerText === 'newest'`)
	p.await(`document.activeElement.innerText === 'Job-58'`)
	p.activate("Older")
	p.counts("tbody tr", 11)
	p.activate("Apps")
	p.counts("tbody tr", 50)
	p.activate("Older")
	p.counts("tbody tr", 11)
	// chromedp types a key's character even where the page has cancelled that, so the slash is taken back.
	p.press("/", kb.Backspace, "job-5")
	p.counts("tbody tr", 10)
	p.await(`location.search === '?search=job-5' && document.activeElement.value === 'job-5'`)
}

func TestTheThemeIsSwitchedAndRemembered(t *testing.T) {
	p := openTab(t, servertest.Start(t))
	const dark = `getComputedStyle(document.body).backgroundColor === 'rgb(14, 17, 23)'`
	p.open("/")
	p.activate("Dark")
	p.open("/queues")
	p.await(dark)
	p.activate("Light")
	p.await("!(" + dark + ")")
}

func TestWorkOutsideTheDefaultPartitionIsShown(t *testing.T) {
	s := servertest.Start(t, patient)
	p := openTab(t, s)
	s.Call(http.MethodPost, "/nodes", `{"id": "n1", "partition": "fast", "resources": {"memory_mb": 4096, "gpu": 4}}`).Want(http.StatusCreated)
	s.Call(http.MethodPost, "/apps", `{"name": "a", "requests": [{"partition": "fast", "resources": {"memory_mb": 1024, "gpu": 3}}]}`).Want(http.StatusCreated)
	place(s.Client, "n1")
	p.open("/")
	p.await(`document.querySelector('.brief-queues .number').innerText === '75%'`)
	p.open("/queues")
	p.counts(`.share[aria-label^="1 GB allocated"]`, 2)
	p.activate("Default partition")
	p.counts(`.share[aria-label^="0 MB allocated"]`, 2)
}

func TestOutputReadsAsItWouldInATerminal(t *testing.T) {
	s := servertest.Start(t, patient)
	p := openTab(t, s)
	addNode(s.Client, "n1", "", 0.5)
	app := addApp(s.Client, "a", "ann", 1024)
	s.Call(http.MethodPost, place(s.Client, "n1")+"/logs", "\x1b[1;32mok\x1b[0m\r\n\n10%\r100%\nend").Want(http.StatusNoContent)
	p.open("/apps/" + app)
	p.await(`document.querySelector('.output pre').textContent === 'ok\n\n100%\nend'`)
}

func TestTheHeatMapsMarkStaysOnItsNode(t *testing.T) {
	s := servertest.Start(t, patient)
	p := openTab(t, s)
	addNode(s.Client, "n1", "", 0.5)
	addNode(s.Client, "n2", "", 0.5)
	p.open("/nodes")
	p.tabTo(".heatmap", "")
	p.press(kb.Home)
	p.do(chromedp.Focus(".search"))
	p.press("2")
	p.counts(".cells i", 1)
	p.counts("[data-marked]", 0)
	p.press(kb.Backspace)
	p.counts("#node-n1[data-marked]", 1)
}
