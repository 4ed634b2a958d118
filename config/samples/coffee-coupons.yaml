# A coupon drop for those who have the link. Coupons stay valid if the object is deleted.
apiVersion: firstcome.dev/v1alpha1
kind: CouponCampaign
metadata:
  name: coffee-coupons
spec:
  title: Free coffee in exam week
  capacity: 1000
  coupon:
    prefix: CAFE
    # validFrom: "2027-04-19T00:00:00+09:00"
    # validUntil: "2027-04-24T00:00:00+09:00"
