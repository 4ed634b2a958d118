package kube

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	apiextensionsv1 "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parseCRDs(files [][]byte) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(file))
		for {
			var crd *apiextensionsv1.CustomResourceDefinition
			err := decoder.Decode(&crd)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, fmt.Errorf("read a CRD: %w", err)
			}
			if crd == nil {
				continue // a document of comments only
			}
			if crd.Kind != "CustomResourceDefinition" {
				return nil, fmt.Errorf("read a CRD: %q is of kind %q", crd.Name, crd.Kind)
			}
			crds = append(crds, crd)
		}
	}
	return crds, nil
}
