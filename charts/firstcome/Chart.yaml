apiVersion: v2
name: firstcome
description: Hands out limited seats and coupons, first come, first served
type: application
version: 0.1.0
appVersion: 0.1.0
# The CRD's rules need CEL's timestamps and fieldPath.
kubeVersion: ">=1.30.0-0"
keywords: [coupons, registration, operator]
annotations:
  licenses: Apache-2.0
