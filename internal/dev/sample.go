package dev

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/firstcome/firstcome/api/v1alpha1"
	"github.com/firstcome/firstcome/config"
	"github.com/firstcome/firstcome/internal/campaign"
)

// applySamples creates the sample lecture and the sample term, and waits until they are served.
func applySamples(ctx context.Context, dir string, kubernetes *rest.Config) error {
	restConfig := rest.CopyConfig(kubernetes)
	restConfig.QPS = -1
	cluster, err := client.New(restConfig, client.Options{})
	if err != nil {
		return fmt.Errorf("create the Kubernetes client: %w", err)
	}
	if err := applyOnce(ctx, cluster, filepath.Join(dir, "sample-applied"), config.Sample); err != nil {
		return err
	}
	return applyOnce(ctx, cluster, filepath.Join(dir, "sample-term-applied"), config.SampleTerm)
}

// applyOnce creates the objects of manifests unless markerPath exists: later starts leave them as the user has edited or deleted them.
func applyOnce(ctx context.Context, cluster client.Client, markerPath string, manifests []byte) error {
	if _, err := os.Stat(markerPath); err == nil {
		return nil
	}
	var objects []*unstructured.Unstructured
	for manifest := range bytes.SplitSeq(manifests, []byte("\n---\n")) {
		object, err := parseSample(manifest)
		if err != nil {
			return fmt.Errorf("parse a sample: %w", err)
		}
		if err := cluster.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create sample %s: %w", object.GetName(), err)
		}
		objects = append(objects, object)
	}
	for _, object := range objects {
		if err := waitUntilApplied(ctx, cluster, object); err != nil {
			return fmt.Errorf("wait until sample %s is ready: %w", object.GetName(), err)
		}
	}
	return os.WriteFile(markerPath, nil, 0o600)
}

func parseSample(manifest []byte) (*unstructured.Unstructured, error) {
	applied, err := yaml.YAMLToJSON(manifest)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(applied); err != nil {
		return nil, err
	}
	object.SetNamespace(metav1.NamespaceDefault)
	// kubectl apply warns about an object that lacks this annotation.
	object.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)})
	return object, nil
}

// waitUntilApplied waits until object is Ready, or is rejected because the user's records have its name.
func waitUntilApplied(ctx context.Context, cluster client.Client, object *unstructured.Unstructured) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		if err := cluster.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return false, err
		}
		var typed struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
		ready := meta.FindStatusCondition(typed.Status.Conditions, v1alpha1.Ready)
		return ready != nil && (ready.Status == metav1.ConditionTrue || ready.Reason == campaign.NameInUse), err
	})
}
