package check

import (
	"github.com/podfit/podfit/internal/config"
	"github.com/podfit/podfit/internal/policy"
)

// Policies returns the enabled Rego rules as configured, for another engine to run.
func (c *Checker) Policies() []policy.Policy { return c.engine.Policies() }

// Config is never nil.
func (c *Checker) Config() *config.Config { return c.config }
