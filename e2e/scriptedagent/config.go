package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// The ids of Anvil's config options.
const (
	behaviourID  = "behavior_mode"
	permissionID = "permission_mode"
	modelID      = "model_selection"
	effortID     = "reasoning_effort"
	tierID       = "service_tier"
)

const unset = "(default)"

var permissionModes = []string{"default", "auto", "acceptEdits", "readOnly", "bypassPermissions"}

// models has the values that each model supports, by option. The others support none.
var models = map[string]map[string][]string{
	"scripted::m1": {effortID: {"low", "medium", "high"}, tierID: {"priority"}},
	"scripted::m2": {effortID: {"low", "high"}},
}

type option struct {
	id, name, category string
	values             []string
	listed             bool
}

func (a *agent) catalogue() []string {
	if a.NoModel {
		return []string{}
	}
	return numbered("scripted::m", cmp.Or(a.Models, 3))
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i+1))
	}
	return names
}

func (a *agent) defaults() map[string]string {
	if !a.Anvil {
		return map[string]string{"model": "m1", "mode": "ask"}
	}
	mode := os.Getenv("BROKK_ACP_PERMISSION_MODE")
	if !slices.Contains(permissionModes, mode) {
		mode = "auto"
	}
	model := a.defaultModel
	if !a.NoModel {
		model = cmp.Or(model, a.catalogue()[0])
	}
	return map[string]string{behaviourID: "LUTZ", permissionID: mode, modelID: model, effortID: a.defaultEffort, tierID: unset}
}

func (a *agent) options(s *session) []option {
	if !a.Anvil {
		return []option{
			{"model", "Model", "model", numbered("m", cmp.Or(a.Models, 2)), true},
			{"mode", "Mode", "mode", []string{"ask", "read-only", "allow"}, true},
		}
	}
	efforts, tiers := models[s.config[modelID]][effortID], models[s.config[modelID]][tierID]
	return []option{
		{behaviourID, "Behavior mode", "mode", []string{"LUTZ", "PLAN"}, true},
		{permissionID, "Permission mode", "mode", permissionModes, true},
		{modelID, "Model", "model", a.catalogue(), !a.NoModel},
		{effortID, "Reasoning effort", "thought_level", append([]string{unset, "off"}, efforts...), efforts != nil},
		{tierID, "Service tier", "model_config", append([]string{unset}, tiers...), tiers != nil},
	}
}

func (a *agent) option(s *session, id string) (option, bool) {
	for _, o := range a.options(s) {
		if o.id == id {
			return o, true
		}
	}
	return option{}, false
}

func (a *agent) configOptions(s *session) []object {
	var list []object
	for _, o := range a.options(s) {
		if !o.listed {
			continue
		}
		// Anvil shows the first entry for a model that its catalogue lacks.
		current := o.values[max(0, slices.Index(o.values, s.config[o.id]))]
		list = append(list, object{
			"id": o.id, "name": o.name, "category": o.category, "type": "select",
			"currentValue": current, "options": named("value", o.values),
		})
	}
	return list
}

func named(key string, values []string) []object {
	list := make([]object, len(values))
	for i, value := range values {
		list[i] = object{key: value, "name": value}
	}
	return list
}

// modeOption is the option that session/set_mode sets. Anvil's is not about permissions.
func (a *agent) modeOption() string {
	if a.Anvil {
		return behaviourID
	}
	return "mode"
}

func (a *agent) modes(s *session) object {
	o, _ := a.option(s, a.modeOption())
	return object{"currentModeId": s.config[o.id], "availableModes": named("id", o.values)}
}

func (a *agent) configure(sessionID, id, value string) (object, *rpcError) {
	s, err := a.live(sessionID)
	if err != nil {
		return nil, err
	}
	switch {
	case id == behaviourID:
		value = strings.ToUpper(value)
	case value == "" && (id == effortID || id == tierID):
		value = unset
	}
	if reason, supported := a.objection(s, id, value); reason != "" {
		return nil, &rpcError{Code: -32602, Message: "Invalid params", Data: marshal(object{"reason": reason, "supported": supported})}
	}
	s.config[id] = value
	if a.Anvil {
		a.announceConfig(s, id)
	}
	return object{"configOptions": a.configOptions(s)}, nil
}

// setOwnOption is a change that the client did not ask for.
func (t *turn) setOwnOption(id, value string) {
	a, s := t.agent, t.session
	a.mu.Lock()
	defer a.mu.Unlock()
	switch _, err := a.configure(s.ID, id, value); {
	case err != nil:
		t.voice.Report("set failed: " + string(err.Data))
	case a.Anvil: // announces every change
	case !a.OnlyModes:
		a.update(s, "config_option_update", object{"configOptions": a.configOptions(s)})
	case id == a.modeOption():
		a.update(s, "current_mode_update", object{"currentModeId": value})
	}
}

// describeOptions needs the agent's lock held.
func (a *agent) describeOptions(s *session) string {
	var b strings.Builder
	for _, o := range a.options(s) {
		if o.listed {
			fmt.Fprintf(&b, "option: %s=%s\n", o.id, s.config[o.id])
		}
	}
	return b.String()
}

func (a *agent) objection(s *session, id, value string) (reason string, supported []string) {
	o, known := a.option(s, id)
	noun, model := strings.ToLower(o.name), s.config[modelID]
	passes := slices.Contains(o.values, value) || id == modelID && a.NoModel && value != ""
	switch {
	case !known:
		for _, o := range a.options(s) {
			supported = append(supported, o.id)
		}
		return fmt.Sprintf("unknown configOption '%s'", id), supported
	case passes && id != a.Refuse:
		return "", nil
	case id != effortID && id != tierID:
		return fmt.Sprintf("unknown %s '%s'", noun, value), o.values
	case o.listed:
		return fmt.Sprintf("%s '%s' is not supported by model '%s'", noun, value, model), models[model][id]
	}
	return fmt.Sprintf("model '%s' does not support configurable %s", model, noun), []string{}
}

// announceConfig drops what a new model lacks, and tells the client of the change.
func (a *agent) announceConfig(s *session, id string) {
	for _, dependent := range []string{effortID, tierID} {
		if o, _ := a.option(s, dependent); id == modelID && !slices.Contains(o.values, s.config[dependent]) {
			a.say(s, fmt.Sprintf("%s reset: `%s` is not supported by `%s`.\n", o.name, s.config[dependent], s.config[modelID]))
			s.config[dependent] = unset
		}
	}
	a.update(s, "config_option_update", object{"configOptions": a.configOptions(s)})
	if id == behaviourID {
		a.update(s, "current_mode_update", object{"currentModeId": s.config[id]})
	}
	a.update(s, "usage_update", s.usage())
}
