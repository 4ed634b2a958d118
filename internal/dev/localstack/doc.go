// Package localstack installs real servers and runs them on loopback, for
// development, benchmarks and tests. Nothing it starts outlives this process.
//
// Kubernetes is in the sub-package kube, so that a binary which needs only the
// stores does not link it.
package localstack
