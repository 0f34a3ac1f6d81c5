<?xml version='1.0' encoding='UTF-8'?>
<Session genome="genome/format1-0ba331ac.json" locus="d20220512:32400001-33000000" version="8">
 <Resources>
  <Resource path="genome/hours.bed" name="Clock" />
  <Resource path="tracks/dark.bed" name="dark" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/events.bed" name="events" />
  <Resource path="tracks/BC/events.bed" name="BC events" />
  <Resource path="tracks/BC/recorded.bed" name="BC recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC/visible.bed" name="BC visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BC/location.bed" name="BC location" />
  <Resource path="tracks/BC/speed.bw" name="BC speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:2.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/BM/events.bed" name="BM events" />
  <Resource path="tracks/BM/recorded.bed" name="BM recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/observed.bed" name="BM observed" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/visible.bed" name="BM visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/BM/location.bed" name="BM location" />
  <Resource path="tracks/BM/behaviour.bed" name="BM behaviour" />
  <Resource path="tracks/BM/speed.bw" name="BM speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:2.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/BM/food.bw" name="BM food (per 5 min)" trackLine="track autoScale=off viewLimits=0.0:3.0 windowingFunction=mean color=0,158,115" />
  <Resource path="tracks/BC--BM/distance.bw" name="BC + BM distance (px)" trackLine="track autoScale=off viewLimits=0.0:19.0 windowingFunction=mean color=0,114,178" />
 </Resources>
</Session>