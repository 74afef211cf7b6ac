// Package docs holds no code. Its tests check that the links of the manual lead somewhere, and that
// the pages which the program names exist.
package docs
