<?xml version='1.0' encoding='UTF-8'?>
<Session genome="genome/whole-7975b2fc.json" locus="d20220513:32400001-32460000" version="8">
 <Resources>
  <Resource path="genome/hours.bed" name="Clock" />
  <Resource path="tracks/dark.bed" name="dark" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/phases.bed" name="phases" />
  <Resource path="tracks/events.bed" name="events" />
  <Resource path="tracks/group.control/speed.bw" name="Mean of control: speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/group.control/groom.bw" name="Mean of control: groom (share of time)" trackLine="track autoScale=off viewLimits=0.0:0.3 windowingFunction=mean color=105,45,25" />
  <Resource path="tracks/group.control/scratch.bw" name="Mean of control: scratch (share of time)" trackLine="track autoScale=off viewLimits=0.0:0.12 windowingFunction=mean color=30,230,52" />
  <Resource path="tracks/group.enriched/speed.bw" name="Mean of enriched: speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/group.enriched/groom.bw" name="Mean of enriched: groom (share of time)" trackLine="track autoScale=off viewLimits=0.0:0.3 windowingFunction=mean color=105,45,25" />
  <Resource path="tracks/group.enriched/scratch.bw" name="Mean of enriched: scratch (share of time)" trackLine="track autoScale=off viewLimits=0.0:0.12 windowingFunction=mean color=30,230,52" />
  <Resource path="tracks/Ada/events.bed" name="Ada events" />
  <Resource path="tracks/Ada/recorded.bed" name="Ada recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Ada/visible.bed" name="Ada visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Ada/location.bed" name="Ada location" />
  <Resource path="tracks/Ada/speed.bw" name="Ada speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/Bo/events.bed" name="Bo events" />
  <Resource path="tracks/Bo/recorded.bed" name="Bo recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Bo/visible.bed" name="Bo visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Bo/location.bed" name="Bo location" />
  <Resource path="tracks/Bo/moving.bed" name="Bo moving" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Bo/speed.bw" name="Bo speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/Cy/events.bed" name="Cy events" />
  <Resource path="tracks/Cy/recorded.bed" name="Cy recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Cy/observed.bed" name="Cy observed" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Cy/visible.bed" name="Cy visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Cy/location.bed" name="Cy location" />
  <Resource path="tracks/Cy/behaviour.bed" name="Cy behaviour" />
  <Resource path="tracks/Cy/moving.bed" name="Cy moving" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Cy/speed.bw" name="Cy speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/Di/events.bed" name="Di events" />
  <Resource path="tracks/Di/recorded.bed" name="Di recorded" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Di/observed.bed" name="Di observed" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Di/visible.bed" name="Di visible" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Di/location.bed" name="Di location" />
  <Resource path="tracks/Di/behaviour.bed" name="Di behaviour" />
  <Resource path="tracks/Di/speed.bw" name="Di speed (px/s)" trackLine="track autoScale=off viewLimits=0.0:6.0 windowingFunction=mean color=213,94,0" />
  <Resource path="tracks/Ada--Bo/proximity.bed" name="Ada + Bo proximity" trackLine="track visibility=squish maxHeightPixels=18:18:18" />
  <Resource path="tracks/Ada--Bo/distance.bw" name="Ada + Bo distance (px)" trackLine="track autoScale=off viewLimits=0.0:120.0 windowingFunction=mean color=0,114,178" />
  <Resource path="tracks/Cy--Di/distance.bw" name="Cy + Di distance (px)" trackLine="track autoScale=off viewLimits=0.0:120.0 windowingFunction=mean color=0,114,178" />
 </Resources>
</Session>