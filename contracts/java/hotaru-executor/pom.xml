<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.hotaru.hotaru</groupId>
    <artifactId>hotaru-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>hotaru-executor</artifactId>
  <description>Runs a Java service's jobs for Hotaru</description>

  <dependencies>
    <!-- Only the streaming parser: it switches on nothing in Spring Boot, and shares no package with Jackson 3. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>2.21.9</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>2.0.17</version>
    </dependency>
  </dependencies>
</project>
