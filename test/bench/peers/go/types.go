package main

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ServiceInstance has the fields that the benchmark's instances use.
type ServiceInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitempty"`
}

type ServiceInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceInstance `json:"items"`
}

type Spec struct {
	Offering       string                `json:"offering"`
	Plan           string                `json:"plan,omitempty"`
	Parameters     *runtime.RawExtension `json:"parameters,omitempty"`
	DeletionPolicy string                `json:"deletionPolicy,omitempty"`
}

type Status struct {
	ID                 string             `json:"id,omitempty"`
	ProviderID         string             `json:"providerID,omitempty"`
	Provisioned        bool               `json:"provisioned"`
	Revision           string             `json:"revision,omitempty"`
	Offering           Named              `json:"offering,omitzero"`
	Plan               Named              `json:"plan,omitzero"`
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	LastOperation      Operation          `json:"lastOperation,omitzero"`
	History            []Operation        `json:"history,omitempty"`
}

type Named struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

type Operation struct {
	ID          string      `json:"id"`
	Type        string      `json:"type"`
	Generation  int64       `json:"generation"`
	State       string      `json:"state"`
	Reason      string      `json:"reason"`
	Description string      `json:"description"`
	Progress    int32       `json:"progress,omitempty"`
	StartedAt   metav1.Time `json:"startedAt,omitzero"`
	UpdatedAt   metav1.Time `json:"updatedAt,omitzero"`
	FinishedAt  metav1.Time `json:"finishedAt,omitzero"`
	Timeline    []Step      `json:"timeline,omitempty"`
}

type Step struct {
	At          metav1.Time `json:"at"`
	Description string      `json:"description"`
}

func (in *ServiceInstance) DeepCopy() *ServiceInstance {
	out := *in
	in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Spec.Parameters = in.Spec.Parameters.DeepCopy()
	out.Status.Conditions = slices.Clone(in.Status.Conditions)
	out.Status.LastOperation.Timeline = slices.Clone(in.Status.LastOperation.Timeline)
	out.Status.History = slices.Clone(in.Status.History)
	return &out
}

func (in *ServiceInstance) DeepCopyObject() runtime.Object {
	return in.DeepCopy()
}

func (in *ServiceInstanceList) DeepCopyObject() runtime.Object {
	out := *in
	out.Items = make([]ServiceInstance, len(in.Items))
	for i := range in.Items {
		out.Items[i] = *in.Items[i].DeepCopy()
	}
	return &out
}
