package config

import (
	"maps"
	"slices"
	"strings"

	"example.com/bobbin/scheduler/model"
)

func (v *validator) tree() {
	s := v.settings
	v.acl("root.submit_acl", s.Root.SubmitACL)
	v.acl("root.admin_acl", s.Root.AdminACL)
	root := &Queue{Queues: s.Queues, AutoCreate: s.Root.AutoCreate}
	v.queues[model.RootQueue] = root
	if root.Leaf() {
		v.add("queues", "root needs at least one queue, or root.auto_create")
		return
	}
	v.children("queues", "root.auto_create", model.RootQueue, root)
	v.subject = ""
}

// children checks what lies below a parent, whose queues and template are at the two fields.
func (v *validator) children(field, templateField, path string, parent *Queue) {
	if strings.Count(path, ".") >= MaxQueueDepth {
		v.add(field, "queues may be only %d deep", MaxQueueDepth)
		return
	}
	before := len(v.found)
	if t := parent.AutoCreate; t != nil {
		v.shares(templateField, &t.Share, t.Partitions)
		v.policy(templateField, &t.Policy)
		v.count(templateField+".max_queues", t.MaxQueues, 1)
		v.duration(templateField+".idle_ms", t.IdleMS, 0)
	}
	for i := range parent.Queues {
		v.queue(item(field, i), path, &parent.Queues[i])
	}
	if v.subject = ""; len(v.found) == before {
		v.siblings(field, path, parent)
	}
}

func (v *validator) queue(field, parentPath string, q *Queue) {
	path := parentPath + "." + q.Name
	v.subject = ""
	switch {
	case !v.check(field+".name", CheckQueueName(q.Name)):
		return
	case v.queues[path] != nil:
		v.add(field+".name", "duplicate queue %s", path)
		return
	case len(v.queues) > MaxQueues:
		v.add(field, "there may be only %d queues", MaxQueues)
		return
	}
	v.queues[path] = q
	v.subject = path
	v.shares(field, &q.Share, q.Partitions)
	v.policy(field, &q.Policy)
	if q.Leaf() {
		v.leaves[q.Name] = append(v.leaves[q.Name], path)
		return
	}
	v.parentPolicy(field, &q.Policy)
	v.children(field+".queues", field+".auto_create", path, q)
}

func (v *validator) policy(field string, p *Policy) {
	v.oneOf(field+".state", p.State, StateRunning, StateStopped)
	v.oneOf(field+".ordering", p.Ordering, OrderingFIFO, OrderingFair)
	v.number(field+".min_user_limit_percent", p.MinUserLimitPercent, 100)
	if f := p.UserLimitFactor; f != NoLimit {
		if inRange := f > 0 && f <= maxFactor; !inRange {
			v.add(field+".user_limit_factor", "must be -1 for no limit, or above 0 and at most %d, not %v", maxFactor, f)
		}
	}
	for _, user := range slices.Sorted(maps.Keys(p.UserWeights)) {
		v.text(field+".user_weights."+user, user)
		v.number(field+".user_weights."+user, p.UserWeights[user], maxFactor)
	}
	v.number(field+".max_master_percent", p.MaxMasterPercent, 100)
	if p.MaxApps != nil {
		v.limit(field+".max_apps", *p.MaxApps, 0)
	}
	v.limit(field+".max_running_apps", p.MaxRunningApps, 0)
	if p.MaxAppLifetimeMS != nil {
		v.duration(field+".max_app_lifetime_ms", *p.MaxAppLifetimeMS, NoLimit)
	}
	v.acl(field+".submit_acl", p.SubmitACL)
	v.acl(field+".admin_acl", p.AdminACL)
}

// parentPolicy refuses the settings that would do nothing on a parent.
func (v *validator) parentPolicy(field string, p *Policy) {
	leafOnly := func(name string, set bool) {
		if set {
			v.add(field+"."+name, "acts only in a leaf and is not inherited; set it on the leaves, or in auto_create")
		}
	}
	usual := DefaultPolicy()
	leafOnly("ordering", p.Ordering != usual.Ordering)
	leafOnly("min_user_limit_percent", p.MinUserLimitPercent != usual.MinUserLimitPercent)
	leafOnly("user_limit_factor", p.UserLimitFactor != usual.UserLimitFactor)
	leafOnly("user_weights", len(p.UserWeights) > 0)
	leafOnly("max_master_percent", p.MaxMasterPercent != usual.MaxMasterPercent)
}

func (v *validator) acl(field string, acl *ACL) {
	if acl == nil {
		return
	}
	v.texts(field+".users", acl.Users)
	for i, group := range acl.Groups {
		v.group(item(field+".groups", i), group)
	}
}

func (v *validator) group(field, name string) {
	if _, declared := v.settings.Groups[name]; !declared {
		v.add(field, "unknown group %s; list its users in the setting groups", quote(name))
	}
}

func (v *validator) mapping(field string, m *QueueMapping) {
	switch {
	case m.User != "" && m.Group == "" && m.Tag == "":
		v.text(field+".user", m.User)
	case m.User == "" && m.Group != "" && m.Tag == "":
		v.group(field+".group", m.Group)
	case m.User == "" && m.Group == "" && m.Tag != "":
		v.text(field+".tag", m.Tag)
	default:
		v.add(field, "needs exactly one of user, group and tag")
	}
	if reason := v.notATarget(m.Queue); reason != "" {
		v.add(field+".queue", "%s %s", quote(m.Queue), reason)
	}
}

// notATarget says why no app could ever be mapped to a queue, or returns "".
func (v *validator) notATarget(target string) string {
	if CheckQueuePath(strings.ReplaceAll(target, "%user", "u")) != nil {
		return "is not a queue's path or name; the only variable is %user"
	}
	fixed, _, variable := strings.Cut(target, "%user")
	dot := strings.LastIndexByte(fixed, '.')
	if q := v.queues[target]; q != nil {
		if q.Leaf() {
			return ""
		}
		return "is a parent queue, which takes no apps"
	}
	if dot >= 0 {
		if parent := v.queues[fixed[:dot]]; parent != nil && (parent.AutoCreate != nil || variable && !parent.Leaf()) {
			return ""
		}
		return "is an unknown queue, and its parent does not create queues; a path starts with root"
	}
	switch paths := v.leaves[target]; {
	case variable && strings.Contains(target, "."):
		return "is an unknown queue; a path starts with root"
	case variable || len(paths) == 1:
		return ""
	case len(paths) > 1:
		return "could be " + paths[0] + " or " + paths[1] + "; give the full path"
	}
	for _, q := range v.queues {
		if q.Name == target {
			return "is a parent queue, which takes no apps"
		}
	}
	return "is an unknown queue"
}
